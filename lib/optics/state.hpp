#pragma once

#include <Eigen/Core>
#include <string_view>

namespace spi {

/// A Stokes vector with an S0 of 1, from a polarizer's angle in degrees, "right", "left", "unpolarized", or four
/// numbers.
Eigen::Vector4d parse_state(std::string_view text);

}  // namespace spi
