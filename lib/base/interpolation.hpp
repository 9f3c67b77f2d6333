#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace spi {

struct Tap {
  int node;
  double weight;
};

/// The weights of the cubic through the four ascending `nodes` around `at`. Beyond the ends they are those of a line,
/// since a cubic would amplify noise there.
std::vector<Tap> cubic_taps(std::span<const double> nodes, double at);

/// The cubic through `values` at `nodes`.
double interpolate(std::span<const double> nodes, const Vector& values, double at);

/// The weight at `at` of one of `count` nodes that stand at the integers from `first`.
constexpr double lagrange_weight(int node, int first, int count, double at) {
  double weight = 1;
  for (int other = first; other < first + count; ++other) weight *= other == node ? 1 : (at - other) / (node - other);
  return weight;
}

/// Of the pixels at −1, 0, 1 and 2, for a place from 0 to 1.
constexpr std::array<float, 4> cubic_weights(double at) {
  std::array<float, 4> weights{};
  for (int node = -1; node < 3; ++node) weights[node + 1] = static_cast<float>(lagrange_weight(node, -1, 4, at));
  return weights;
}

}  // namespace spi
