#pragma once

#include <vector>

#include "calibrate/lattice.hpp"

namespace spi {

/// A square of `picture` whose first pixel lies at `corner`, between pixels; NaN where it is off the picture.
cv::Mat1f cut_out(const cv::Mat1f& picture, Place corner, int side);

struct Registered {
  Place corner;
  bool found = false;
  double disagreement = 0;  // in pixels: half the distance between what its left and its right half say
};

/// Moves each square until it shows the same as the others. They see other wavelengths, in which contrasts differ and
/// even turn over, so it is their edges that are compared.
std::vector<Registered> register_squares(const cv::Mat1f& picture, const std::vector<Place>& corners, int side, int reach);

}  // namespace spi
