#pragma once

#include "demod/noise/equalizer.hpp"

namespace spi {

/// A frame's equalized readings, averaged over small squares. They have less noise than pixels, which lets weak and
/// rare spectra stand out, and there are fewer to look through.
struct Bins {
  void fill(const Readings& readings);

  int pixels_in_each() const { return side_x * side_y; }

  float gain = 1;  // by which the readings were multiplied, to bring them near 1 whatever their unit
  int side_x = 1;
  int side_y = 1;
  Cube means;  // 0 in a bin that has a dead pixel
  Cube valid;
  double valid_count = 0;
};

/// In the unit of `Bins::gain`. Readings past these are fill values: one would overflow its moments, and no noise is
/// as negative as the other.
inline constexpr float largest_reading = 1e12F;
inline constexpr float lowest_reading = -30;

}  // namespace spi
