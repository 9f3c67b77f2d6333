#include "base/interpolation.hpp"

#include <algorithm>

namespace spi {

std::vector<Tap> cubic_taps(std::span<const double> nodes, double at) {
  const int size = static_cast<int>(nodes.size());
  const int above = static_cast<int>(std::ranges::upper_bound(nodes, at) - nodes.begin());
  const int count = std::min(size, above == 0 || above == size ? 2 : 4);
  const int first = std::clamp(above - count / 2, 0, size - count);
  std::vector<Tap> taps;
  for (int node = first; node < first + count; ++node) {
    double weight = 1;
    for (int other = first; other < first + count; ++other) {
      if (other != node) weight *= (at - nodes[other]) / (nodes[node] - nodes[other]);
    }
    taps.push_back({node, weight});
  }
  return taps;
}

double interpolate(std::span<const double> nodes, const Vector& values, double at) {
  double sum = 0;
  for (const auto& [node, weight] : cubic_taps(nodes, at)) sum += weight * values[node];
  return sum;
}

}  // namespace spi
