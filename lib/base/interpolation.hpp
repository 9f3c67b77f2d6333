#pragma once

#include <span>
#include <vector>

namespace spi {

struct Tap {
  int node;
  double weight;
};

/// The weights of the cubic through the four ascending `nodes` around `at`. Beyond the ends they are those of a line,
/// since a cubic would amplify noise there.
std::vector<Tap> cubic_taps(std::span<const double> nodes, double at);

}  // namespace spi
