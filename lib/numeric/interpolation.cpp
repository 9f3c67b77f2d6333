#include "numeric/interpolation.hpp"

#include <algorithm>

namespace spi {
namespace {

constexpr int cubic_nodes = 4;

/// The Lagrange polynomial that is 1 at `nodes[node]` and 0 at the other nodes.
double lagrange_weight(std::span<const double> nodes, int node, double at) {
  double weight = 1;
  for (int other = 0; other < std::ssize(nodes); ++other) {
    if (other != node) weight *= (at - nodes[other]) / (nodes[node] - nodes[other]);
  }
  return weight;
}

constexpr std::array<double, cubic_nodes> whole_numbers{0, 1, 2, 3};

}  // namespace

std::vector<Tap> cubic_taps(std::span<const double> nodes, double at) {
  const int size = static_cast<int>(nodes.size());
  const int above = static_cast<int>(std::ranges::upper_bound(nodes, at) - nodes.begin());
  const int count = std::min(size, above == 0 || above == size ? 2 : cubic_nodes);
  const int first = std::clamp(above - count / 2, 0, size - count);
  std::vector<Tap> taps;
  taps.reserve(count);
  for (int node = 0; node < count; ++node)
    taps.push_back({first + node, lagrange_weight(nodes.subspan(first, count), node, at)});
  return taps;
}

double interpolate(std::span<const double> nodes, const Vector& values, double at) {
  double sum = 0;
  for (const auto& [node, weight] : cubic_taps(nodes, at)) sum += weight * values[node];
  return sum;
}

double interpolate_evenly(std::span<const double> values, double share) {
  const int size = static_cast<int>(values.size());
  const int count = std::min(size, cubic_nodes);
  const double at = share * (size - 1);
  const int first = std::clamp(static_cast<int>(std::clamp<double>(at, 0, size)) - 1, 0, size - count);
  double sum = 0;
  for (int node = 0; node < count; ++node)
    sum += values[first + node] * lagrange_weight(std::span(whole_numbers).first(count), node, at - first);
  return sum;
}

std::array<float, 4> cubic_weights(double at) {
  std::array<float, cubic_nodes> weights{};
  for (int node = 0; node < cubic_nodes; ++node)
    weights[node] = static_cast<float>(lagrange_weight(whole_numbers, node, at + 1));
  return weights;
}

}  // namespace spi
