#pragma once

#include <vector>

#include "demod/noise/scene.hpp"

namespace spi {

/// One cluster's evidence about the plates, as normal equations for their offsets.
struct PlateVote {
  Matrix information;
  Vector gradient;
};

/// A cluster of pixels, taken as a smooth S0 times a polarization that does not change with wavelength. A plate's error
/// looks like polarization that turns, so the more a cluster's does turn, the less its vote counts.
class SteadyState {
 public:
  /// `reading` is divided by the noise; `stokes` is a first estimate, [component][band].
  SteadyState(const Spectra& spectra, const Matrix& intensity_prior, Vector reading, double pixels,
              const Vector& stokes);

  /// Refits the state through these rows, which are divided by the noise as their slopes for each plate are.
  PlateVote vote(const Matrix& rows, const std::vector<Matrix>& slopes);

 private:
  Vector positions_;
  Vector reading_;
  Matrix intensity_prior_;
  double noise_;
  Eigen::Vector3d state_;
};

}  // namespace spi
