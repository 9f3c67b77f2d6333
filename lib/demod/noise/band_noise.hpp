#pragma once

#include "demod/noise/equalizer.hpp"

namespace spi {

struct BandNoise {
  Vector deviations;
  Matrix differences;  // the second moment of those between near pixels, halved
  bool known;          // not with too few pixels: then `deviations` are the least that rounding allows
};

/// The noise of readings that are multiplied by `gain`, and then have a mean square of `power`.
BandNoise find_band_noise(const Readings& readings, float gain, double power);

/// rows × rowsᵀ, summed in an order that does not depend on the threads.
Matrix sum_of_products(const Weights& rows);

}  // namespace spi
