// C. E. Rasmussen and C. K. I. Williams, "Gaussian Processes for Machine Learning", MIT Press (2006), chapter 4.
#include "prior/spectral_prior.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/kernels.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"
#include "optics/unseen.hpp"

namespace spi {
namespace {

// Spectral features widen toward the red, so lengths are in the logarithm of wavelength: 0.1 is 55 nm in the green.
constexpr double color_length = 0.36;      // of a paint's overall shape
constexpr double slope_length = 0.73;      // of a hot lamp's rise
constexpr double bend_length = 0.073;      // of a pigment's edge
constexpr double activity_length = 0.045;  // over which a paint counts as bending

constexpr double brightness_variance = 25;  // of log S0: any brightness will do

constexpr double rough_paint = 0.1;  // the variance of its bends
constexpr Index paint_terms = 32;    // that are learned from a scene; they reach to bends of 15 nm in the visible

// A paint's activity is (flat² + (slope × slope_span)² + (curvature × curvature_span)²) ^ (activity_power / 2).
constexpr double flat_activity = 0.3;
constexpr double slope_span = 0.18;
constexpr double curvature_span = 0.02;
constexpr double activity_power = 1.4;
constexpr double most_activity = 20;  // past it, a band says nothing of the polarization anyway

// Standard deviations of each of S1/S0..S3/S0.
constexpr double matte_degree = 0.0015;  // what calibrated optics leave
constexpr double faint_degree = 0.03;    // of a surface that is nearly matte
constexpr double sheet_degree = 0.35;    // states that fill the Poincaré sphere
constexpr double gloss_degree = 0.35;    // where the paint has its mean reflectance
constexpr double body_degree = 0.05;     // of the paint under the gloss
constexpr double drifting_degree = 0.25;
constexpr double slight_drift = 0.15;

// A material's own polarization drifts over about this share of the middle wavelength.
constexpr double drift_length = 0.3;
constexpr double slight_drift_length = 0.45;

// A birefringent sample turns the state as exp(2πi Γ / λ), so its lengths are in wavenumber, and Γ is in nm.
constexpr double least_retardation = 600;  // a layer or two of tape
constexpr double retarder_odds = 0.1;      // against a sheet, and again for each doubling of Γ
constexpr double most_turns = 2.5;         // across the spectrum, for one standard deviation of Γ: terms cost time

constexpr double line_shape_error = 0.06;   // of all that the lamp changes in a band's row
constexpr double least_lamp_shift = 0.004;  // of a band's center; under 2 nm, no paint changes by much

constexpr double least_variance_share = 1e-5;  // a weaker term changes no state by 0.002

/// The eigenvectors that matter, each scaled by its standard deviation.
Matrix factor_of(const Matrix& covariance) {
  const LeadingEigenvectors leading(covariance);
  const Vector& values = leading.values();
  const Index kept = (values.array() > least_variance_share * values[0]).count();
  return leading.vectors(kept) * values.head(kept).cwiseSqrt().asDiagonal();
}

/// Orthonormal directions in (S1, S2, S3), across any that the optics cannot see. Along those a state trades against S0
/// without changing a reading, and steps that way would leave the reach of any linearization.
Matrix seen_directions(const Matrix& measurement_matrix) {
  const auto unseen = unseen_directions(measurement_matrix);
  if (unseen.empty()) return Matrix::Identity(3, 3);
  Matrix moment = Matrix::Zero(3, 3);
  for (const auto& direction : unseen) moment += Eigen::Vector3d(&direction[1]) * Eigen::RowVector3d(&direction[1]);
  return eigen_decomposition(moment).vectors.rightCols(3 - std::ssize(unseen));
}

/// The same belief along each direction.
Matrix along(const Matrix& directions, const Matrix& factor) {
  Matrix all(3 * factor.rows(), directions.cols() * factor.cols());
  for (int component = 0; component < 3; ++component) {
    for (Index direction = 0; direction < directions.cols(); ++direction) {
      all.block(component * factor.rows(), direction * factor.cols(), factor.rows(), factor.cols()) =
          directions(component, direction) * factor;
    }
  }
  return all;
}

struct FinishKernel {
  Matrix covariance;  // on the fine grid
  double weight;
  bool steady;
  double gloss = 0;
};

std::vector<FinishKernel> finish_kernels(const Vector& nm, double followed) {
  const Matrix constant = Matrix::Ones(nm.size(), nm.size());
  std::vector<FinishKernel> kernels{
      {square(matte_degree) * constant, 1, true},
      {square(sheet_degree) * constant, 1, true},
      {square(body_degree) * constant, 1, true, gloss_degree},
      {square(faint_degree / 2) * constant, 1, true, faint_degree},
      {square(drifting_degree) * constant + square(slight_drift) * rbf_kernel(nm / nm.mean(), slight_drift_length), 1,
       false},
      {square(drifting_degree) * (constant + rbf_kernel(nm / nm.mean(), drift_length)), 1, false}};
  const Vector wavenumbers = nm.cwiseInverse();
  const double fastest = std::min(followed, most_turns / (wavenumbers.maxCoeff() - wavenumbers.minCoeff()));
  const auto doublings = std::max(0L, std::lround(std::log2(fastest / least_retardation)));
  for (int doubling = 0; doubling <= doublings; ++doubling) {
    const double retardation = std::ldexp(fastest, static_cast<int>(doubling - doublings));
    const Matrix turning = rbf_kernel(wavenumbers, 1 / (2 * std::numbers::pi * retardation));
    kernels.push_back({square(drifting_degree) * (constant + turning), std::pow(retarder_odds, doubling + 1), false});
  }
  return kernels;
}

}  // namespace

SpectralPrior::SpectralPrior(const BandGroups& groups, const Modulator& modulator, Vector white_s0)
    : model(groups, modulator), fine_rows(model.measurement_matrix(modulator)), white(std::move(white_s0)) {
  const Vector fine_logs = model.fine_nm().array().log();
  broad = model.integrate_kernel(matern_kernel(fine_logs, color_length) + rbf_kernel(fine_logs, slope_length));
  bends = model.integrate_kernel(matern_kernel(fine_logs, bend_length));
  lines = model.integrate_kernel(Matrix::Identity(fine_logs.size(), fine_logs.size()));
  lines /= lines.diagonal().mean();

  const LeadingEigenvectors paints(broad + rough_paint * bends);
  const Index kept = std::min<Index>(bands(), paint_terms);
  paint_basis = paints.vectors(kept) * paints.values().head(kept).cwiseMax(1e-12).cwiseSqrt().asDiagonal();

  const Vector logs = model.nm().array().log();
  smoother = rbf_kernel(logs, activity_length);
  smoother = smoother.rowwise().sum().cwiseInverse().asDiagonal() * smoother;
  // A parabola through each band's neighbors, which takes bands in any order and spacing.
  const double reach = std::max((logs.maxCoeff() - logs.minCoeff()) / static_cast<double>(bands()), bend_length / 8);
  const Matrix near = rbf_kernel(logs, reach);
  slope_.resize(bands(), bands());
  curvature_.resize(bands(), bands());
  for (Index band = 0; band < bands(); ++band) {
    const Matrix powers = powers_of((logs.array() - logs[band]) / reach, 2);
    const Matrix weighted = powers.transpose() * near.col(band).asDiagonal();
    constexpr double ridge = 1e-6;  // for a band without neighbors
    const Matrix parabola = Cholesky(weighted * powers + ridge * Matrix::Identity(3, 3)).solve(weighted);
    slope_.row(band) = parabola.row(1) / reach;
    curvature_.row(band) = 2 * parabola.row(2) / square(reach);
  }

  directions_ = seen_directions(model.integrate(fine_rows));
  const auto kernels =
      finish_kernels(model.fine_nm(), std::max(1.0, followed_retardation(modulator, model.nm().mean())));
  Matrix all = Matrix::Zero(fine_logs.size(), fine_logs.size());
  for (const auto& kernel : kernels) all += kernel.covariance;
  // The constant is stressed, so that a steady state is met exactly.
  constexpr double constant_stress = 1;
  fine_basis = factor_of(all.array() + constant_stress * square(drifting_degree));
  fine_basis.colwise().normalize();
  for (const auto& [covariance, weight, steady, gloss] : kernels) {
    const Matrix smooth = factor_of(fine_basis.transpose() * covariance * fine_basis);
    Matrix factor = Matrix::Zero(terms(), smooth.cols() + (gloss > 0 ? 1 : 0));
    factor.topLeftCorner(smooth.rows(), smooth.cols()) = smooth;
    factor(terms() - 1, factor.cols() - 1) = gloss;
    finishes.push_back(finish_of(factor, weight, steady));
  }
}

Finish SpectralPrior::finish_of(const Matrix& factor, double weight, bool steady) const {
  const Matrix all = along(directions_, factor);
  return {product(all, all.transpose()), all, weight, steady};
}

Vector SpectralPrior::activity(const Vector& logs) const {
  const Vector bending = (slope_span * slope_ * logs).cwiseAbs2() + (curvature_span * curvature_ * logs).cwiseAbs2();
  return ((smoother * bending).array() + square(flat_activity)).pow(activity_power / 2).min(most_activity);
}

Matrix SpectralPrior::paint_covariance(double roughness, const Vector& activity) const {
  return (broad + roughness * activity.asDiagonal() * bends * activity.asDiagonal()).array() + brightness_variance;
}

Illumination::Illumination(const SpectralPrior& prior) : log_mean(Vector::Zero(prior.bands())) {
  resolve(prior, Vector::Ones(prior.bands()));
}

void Illumination::resolve(const SpectralPrior& prior, const Vector& spectrum) {
  lamp = spectrum / spectrum.mean();
  fine_lamp = prior.model.deconvolve(prior.white.size() > 0 ? Vector(lamp.cwiseProduct(prior.white)) : lamp);
  const auto& model = prior.model;
  const Matrix shift = model.weighted_mean(prior.fine_rows, fine_lamp) - model.integrate(prior.fine_rows);
  row_error = line_shape_error * shift.rowwise().norm() / prior.fine_rows.col(0).mean();
  const Vector nm_shift = model.weighted_mean(model.fine_nm(), fine_lamp) - model.integrate(model.fine_nm());
  sampling = unsampling = Matrix();
  if (nm_shift.cwiseQuotient(model.nm()).cwiseAbs().maxCoeff() < least_lamp_shift) return;
  const Matrix identity = Matrix::Identity(prior.bands(), prior.bands());
  Matrix interpolation(fine_lamp.size(), prior.bands());
  for (Index band = 0; band < prior.bands(); ++band) interpolation.col(band) = model.interpolate(identity.col(band));
  sampling = identity + model.weighted_mean(interpolation, fine_lamp) - model.integrate(interpolation);

  constexpr double variance = 1e-4;  // of what the bands see: 1%
  const Matrix shared = sampling * prior.paint_covariance(rough_paint, Vector::Ones(prior.bands()));
  unsampling = Cholesky(shared * sampling.transpose() + variance * identity).solve(shared).transpose();
}

Matrix Illumination::as_seen(Matrix covariance) const {
  if (sampling.size() == 0) return covariance;
  return sandwich(sampling, covariance);
}

double followed_retardation(const Modulator& modulator, double nm) {
  const auto retardation_of = [&](const Modulator& own) { return own.fringe_frequency(nm) * square(nm); };
  // Measured rows tell only their fastest fringe. Three carriers, evenly spaced, are the usual design.
  if (modulator.measured || modulator.retarders.empty()) return retardation_of(modulator) / 3 / 2;
  // The last plate's fringe gets a sideband to each side from each plate before it.
  std::vector<double> carriers{retardation_of({{modulator.retarders.back()}})};
  for (std::size_t plate = 0; plate + 1 < modulator.retarders.size(); ++plate) {
    const double own = retardation_of({{modulator.retarders[plate]}});
    for (const double carrier : std::vector(carriers))
      carriers.insert(carriers.end(), {carrier + own, std::abs(carrier - own)});
  }
  carriers.push_back(0);
  std::ranges::sort(carriers);
  constexpr double same_carrier = 0.03;  // of the fastest: plates that near are meant to be alike
  double spacing = carriers.back();
  for (std::size_t above = 1; above < carriers.size(); ++above) {
    const double gap = carriers[above] - carriers[above - 1];
    if (gap > same_carrier * carriers.back()) spacing = std::min(spacing, gap);
  }
  return spacing / 2;
}

}  // namespace spi
