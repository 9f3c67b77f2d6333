#pragma once

#include "calibrate/design/assessment.hpp"

namespace spi {

/// Tries plates on a fixed set of simulated surfaces: rough paints that are matte, glossy, behind a sheet, or whose
/// polarization drifts with wavelength. Thin plates let a paint pass for fringes, and thick ones lose their contrast;
/// this weighs the two.
class PaintTrial {
 public:
  /// `noise` is that of one reading of one pixel, as a fraction of S0.
  PaintTrial(const Sampled& sampled, double noise);

  /// The RMS length of the error that stokesdemod's estimator makes in (S1, S2, S3) / S0, for a patch of
  /// `patch_side` × `patch_side` pixels. What the optics cannot see is left out.
  double error(const Modulator& modulator) const;

  /// Above 1 if the fastest fringe has too few samples for interpolation and calibration to follow it.
  double undersampling(const Modulator& modulator) const;

  static constexpr int patch_side = 5;

 private:
  Bands bands_;
  double step_nm_;
  double noise_;
};

}  // namespace spi
