#pragma once

#include "demod/noise/equalizer.hpp"

namespace spi {

/// A cube's noise, and the few spectra that stand above it.
struct Subspace {
  Vector noise;              // the standard deviation in each band
  Matrix basis;              // orthonormal, for readings divided by `noise`; the strongest first
  double pixels = 0;         // that are neither dead nor clipped
  bool noise_known = false;  // not with too few pixels: then `noise` is only a unit, and nothing is denoised

  /// The noise that is left in the basis itself, as a variance.
  double basis_noise() const;
};

/// Beyond the first `always_kept`, spectra with under a tenth of one pixel's noise power are dropped: each costs time,
/// and many come from noise that is not quite white.
Subspace find_subspace(const Readings& readings, int always_kept);

/// Each pixel's coordinates in the basis, whose noise is 1. A pixel with any reading that is not finite gets scores of
/// 0 and a 0 in `valid`; others get a 1.
void project(const Readings& readings, const Subspace& subspace, CubeSpan scores, CubeSpan valid);

}  // namespace spi
