#pragma once

#include "demod/prior/spectral_prior.hpp"

namespace spi {

/// What has been learned of a scene's spectra. It serves later frames for as long as they look alike.
class SpectralModel {
 public:
  SpectralModel(const Spectra& spectra, const Matrix& rows, const Job& job);

  /// Whether another frame's spectra are about as likely under this model as its own were.
  bool suits(const Spectra& spectra) const;

  /// The Stokes spectra, [component][band], of each vector of the basis.
  Matrix stokes_of(const Subspace& subspace) const;

  /// The RMS of what smooth spectra under one lamp leave unexplained, noise included, relative to the noise.
  double residual(const Spectra& spectra) const;
  bool fits_poorly(const Spectra& spectra) const;

  const SpectralPrior& prior() const { return prior_; }

 private:
  double mahalanobis(const Spectra& spectra) const;
  double unexplained_power(const Spectra& spectra) const;

  SpectralPrior prior_;
  // These three act on readings as they are, since the noise differs from frame to frame.
  Matrix gain_;
  Matrix whitener_;
  Matrix unexplained_;
  double own_mahalanobis_;
};

}  // namespace spi
