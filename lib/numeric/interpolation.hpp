#pragma once

#include <array>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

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

/// The cubic through the nearest of evenly spaced `values`, `share` of the way from the first to the last. Beyond the
/// ends it goes on as the same cubic.
double interpolate_evenly(std::span<const double> values, double share);

/// Of the pixels at −1, 0, 1 and 2, for a place from 0 to 1.
std::array<float, 4> cubic_weights(double at);

}  // namespace spi
