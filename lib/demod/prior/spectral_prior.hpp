#pragma once

#include "base/job.hpp"
#include "demod/noise/scene.hpp"

namespace spi {

/// A Gaussian belief about how a scene's Stokes spectra vary along the bands.
struct SpectralPrior {
  Matrix intensity;      // the covariance of S0
  Matrix polarized;      // of each of S1..S3
  Matrix stationary;     // of S0, knowing only how rough it is
  Matrix variation;      // of each of S1/S0..S3/S0
  double line_leak = 0;  // the degree of polarization that the sharp features of S0 could pass for

  bool has_lines() const { return line_leak > 0.12; }

  /// A smooth scene of the frame's brightness.
  static SpectralPrior generic(const Spectra& spectra, const Matrix& rows);

  /// Weighs a range of length scales by their likelihood. Then, `rounds` times, it takes the estimated S0 spectra as
  /// the shapes that S0 has and that the polarized part follows.
  static SpectralPrior learn(const Spectra& spectra, const Matrix& rows, int rounds, const Job& job);

  /// Of the readings divided by their noise.
  Matrix covariance(const Spectra& spectra, const Matrix& rows) const;

  /// Twice the negative log-likelihood of one typical pixel.
  double cost(const Spectra& spectra, const Matrix& rows) const;

  /// The expected Stokes spectra, [component][band], of each column of readings divided by their noise.
  Matrix estimate(const Spectra& spectra, const Matrix& rows, const Matrix& readings) const;
};

/// The mean square of S0 that would give such readings.
double intensity_power(const Spectra& spectra, const Matrix& rows);

}  // namespace spi
