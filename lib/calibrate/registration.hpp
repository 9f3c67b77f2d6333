#pragma once

#include <vector>

#include "calibrate/lattice.hpp"

namespace spi {

/// A square of `picture` whose first pixel lies at `corner`, between pixels; NaN where it is off the picture.
cv::Mat1f cut_out(const cv::Mat1f& picture, Place corner, int side);

struct Registered {
  Place corner;
  bool found = false;
  double disagreement = 0;  // in pixels: half the distance between what its two halves say
};

/// Moves each square until it shows the same as the others. They see other wavelengths, in which contrasts differ and
/// even turn over, so it is their edges that are compared.
std::vector<Registered> register_squares(const cv::Mat1f& picture, const std::vector<Place>& corners, int side,
                                         int reach);

/// Takes squares from within a fraction of a pixel to within hundredths. Colours shift edges a little; but a scene has
/// few spectra, so aligned squares show, in each row, blends of a few patterns.
void align_finely(const cv::Mat1f& picture, std::vector<Registered>& squares, int side);

}  // namespace spi
