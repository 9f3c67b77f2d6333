#include "demod/prior/spectral_model.hpp"

#include <algorithm>
#include <cmath>

#include "demod/noise/reading_covariance.hpp"
#include "demod/prior/resolution.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

// Real scenes have this much fine structure of their own, as a share of the readings; it is no sign of wrong optics.
constexpr double usual_roughness = 0.03;

Matrix readings_of(const Spectra& spectra) { return spectra.noise.asDiagonal() * spectra.factor; }

/// The learned prior can explain anything as a rough S0, so the fit is judged by one that cannot: smooth reflectances
/// and polarization, times the mean S0 spectrum.
Matrix unexplained_by_smooth_scene(const Spectra& spectra, const Matrix& rows, const Vector& lamp) {
  const Vector at = positions_of(spectra.nm);
  const Matrix shape = lamp * lamp.transpose();
  const Matrix intensity = shape.cwiseProduct(rbf_kernel(at, 1) + 0.01 * rbf_kernel(at, 0.12));
  const Matrix whitened = spectra.whiten(rows);
  const double allowed = spectra.floor + square(0.04) * spectra.factor.squaredNorm() / static_cast<double>(at.size());
  Matrix covariance = reading_covariance(
      whitened, whitened, intensity,
      intensity.cwiseProduct(0.1 * rbf_kernel(at, 1) + 0.01 * rbf_kernel(at, 2 * separating_length(rows, at))));
  covariance.diagonal().array() += allowed;
  return allowed * Cholesky(covariance).inverse();
}

}  // namespace

SpectralModel::SpectralModel(const Spectra& spectra, const Matrix& rows, const Job& job)
    : prior_(SpectralPrior::learn(spectra, rows, 4, job)) {
  const Matrix whiten = spectra.noise.cwiseInverse().asDiagonal();
  gain_ = prior_.estimate(spectra, rows, whiten);
  whitener_ = Cholesky(prior_.covariance(spectra, rows)).whiten(whiten);
  unexplained_ =
      unexplained_by_smooth_scene(spectra, rows, gain_.topRows(rows.rows()) * readings_of(spectra).col(0)) * whiten;
  own_mahalanobis_ = mahalanobis(spectra);
}

double SpectralModel::mahalanobis(const Spectra& spectra) const {
  return (whitener_ * readings_of(spectra)).squaredNorm();
}

bool SpectralModel::suits(const Spectra& spectra) const {
  return std::abs(mahalanobis(spectra) - own_mahalanobis_) <= 0.25 * own_mahalanobis_;
}

Matrix SpectralModel::stokes_of(const Subspace& subspace) const {
  return gain_ * (subspace.noise.asDiagonal() * subspace.basis);
}

double SpectralModel::unexplained_power(const Spectra& spectra) const {
  return (unexplained_ * readings_of(spectra)).squaredNorm();
}

double SpectralModel::residual(const Spectra& spectra) const {
  return std::sqrt(1 + unexplained_power(spectra) / static_cast<double>(spectra.nm.size()));
}

bool SpectralModel::fits_poorly(const Spectra& spectra) const {
  // Over many pixels, even a residual below one pixel's noise stands far above that of their mean.
  const double noise = spectra.floor * static_cast<double>(spectra.nm.size());
  return unexplained_power(spectra) > std::max(4 * noise, square(usual_roughness) * spectra.factor.squaredNorm());
}

}  // namespace spi
