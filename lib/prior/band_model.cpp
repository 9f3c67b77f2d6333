// W. H. Richardson, "Bayesian-based iterative method of image restoration", J. Opt. Soc. Am. 62, 55 (1972).
// L. B. Lucy, "An iterative technique for the rectification of observed distributions", Astron. J. 79, 745 (1974).
#include "prior/band_model.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/kernels.hpp"
#include "numeric/linear_algebra.hpp"

namespace spi {
namespace {

constexpr double response_reach = 3.5;      // standard deviations; 0.05% of a Gaussian lies beyond
constexpr double steps_to_a_sigma = 2;      // enough to place a lamp's line within its band
constexpr double least_phase_spread = 0.1;  // radians of fringe in one sigma; under it a slope shifts no phase
constexpr Index most_steps_to_a_band = 8;   // past this, bands lie too far apart to tell what is within each
constexpr Index most_steps = 1500;          // kernels on the grid grow with its square

/// Even in the logarithm of wavelength; empty where the bands can serve.
Vector fine_grid(const Bands& bands, const Modulator& modulator, Index groups) {
  if (modulator.measured || bands.fwhm.minCoeff() <= 0) return {};
  double step = INFINITY;
  double phase_spread = 0;
  for (Index band = 0; band < bands.count(); ++band) {
    const double sigma = bands.fwhm[band] / fwhm_in_sigmas;
    const double frequency = modulator.fringe_frequency(bands.nm[band]);
    step = std::min(step, 1 / (steps_to_a_sigma / sigma + frequency) / bands.nm[band]);
    phase_spread = std::max(phase_spread, 2 * std::numbers::pi * frequency * sigma);
  }
  const Vector reach = bands.fwhm * (response_reach / fwhm_in_sigmas);
  const double first = std::log(std::max<double>(shortest_nm, (bands.nm - reach).minCoeff()));
  const double last = std::log(std::min<double>(longest_nm, (bands.nm + reach).maxCoeff()));
  const double steps = std::ceil((last - first) / step) + 1;
  if (phase_spread < least_phase_spread ||
      steps > static_cast<double>(std::min(most_steps, most_steps_to_a_band * groups)))
    return {};
  return Vector::LinSpaced(static_cast<Index>(steps), first, last).array().exp();
}

}  // namespace

BandModel::BandModel(const BandGroups& groups, const Modulator& modulator)
    : groups_(groups), nm_(groups.nm()), fine_nm_(fine_grid(groups.bands(), modulator, groups.count())) {
  if (fine_nm_.size() == 0) {
    fine_nm_ = nm_;
    return;
  }
  const auto& bands = groups.bands();
  Matrix of_bands(bands.count(), fine_nm_.size());
  for (Index band = 0; band < bands.count(); ++band) {
    const Eigen::ArrayXd sigmas = (fine_nm_.array() - bands.nm[band]) * (fwhm_in_sigmas / bands.fwhm[band]);
    const Vector weights =
        (sigmas.abs() <= response_reach).select((-0.5 * sigmas.square()).exp() * fine_nm_.array(), 0);
    of_bands.row(band) = weights / weights.sum();
  }
  const Matrix of_groups = groups.mean_of(of_bands).transpose();
  for (const auto& weights : of_groups.colwise()) {
    const Index first = std::find_if(weights.begin(), weights.end(), std::identity()) - weights.begin();
    Index end = weights.size();
    while (weights[end - 1] == 0) --end;
    responses_.push_back({first, weights.segment(first, end - first)});
  }
  // Gaussian-process regression, with enough noise that it sharpens no ripple between neighbors.
  constexpr double length = 0.2;  // in the logarithm of wavelength
  constexpr double noise_variance = 1e-5;
  const Matrix shared = integrate(matern_kernel(fine_nm_.array().log(), length).array() + 1);
  interpolation_ = Cholesky(integrate(shared.transpose()) + noise_variance * Matrix::Identity(nm_.size(), nm_.size()))
                       .solve(shared)
                       .transpose();
}

Matrix BandModel::measurement_matrix(const Modulator& modulator) const {
  if (responses_.empty()) return groups_.measurement_matrix(modulator);
  return modulator.measurement_matrix({fine_nm_, Vector::Zero(fine_nm_.size())});
}

Matrix BandModel::integrate(const Matrix& fine) const {
  if (responses_.empty()) return fine;
  Matrix bands(nm_.size(), fine.cols());
  for (Index band = 0; band < nm_.size(); ++band) {
    const auto& [first, weights] = responses_[band];
    bands.row(band) = weights.transpose().lazyProduct(fine.middleRows(first, weights.size()));
  }
  return bands;
}

Matrix BandModel::weighted_mean(const Matrix& fine, const Vector& light) const {
  if (responses_.empty()) return fine;
  return Vector(integrate(light)).cwiseInverse().asDiagonal() * integrate(light.asDiagonal() * fine);
}

Vector BandModel::interpolate(const Vector& bands) const {
  if (responses_.empty()) return bands;
  return (interpolation_ * (bands.array() - bands.mean()).matrix()).array() + bands.mean();
}

Vector BandModel::deconvolve(const Vector& bands) const {
  if (responses_.empty()) return bands;
  constexpr int rounds = 600;  // by then a line is a few steps wide, and a smooth lamp has not moved
  const auto spread = [&](const Vector& values) {
    Vector fine = Vector::Constant(fine_nm_.size(), std::numeric_limits<double>::min());
    for (Index band = 0; band < nm_.size(); ++band)
      fine.segment(responses_[band].first, responses_[band].weights.size()) += values[band] * responses_[band].weights;
    return fine;
  };
  const Vector coverage = spread(Vector::Ones(nm_.size()));
  Vector fine = interpolate(bands.array().log()).array().exp();
  for (int round = 0; round < rounds; ++round)
    fine.array() *= spread(bands.cwiseQuotient(Vector(integrate(fine)))).array() / coverage.array();
  return fine;
}

Vector BandModel::overhang() const {
  return integrate((fine_nm_.array() < nm_.minCoeff() || fine_nm_.array() > nm_.maxCoeff()).cast<double>());
}

}  // namespace spi
