// J. Bovy, D. W. Hogg and S. T. Roweis, "Extreme deconvolution: inferring complete distribution functions from noisy,
// heterogeneous and incomplete observations", Annals of Applied Statistics 5, 1657 (2011).
// A. P. Dempster, N. M. Laird and D. B. Rubin, "Maximum likelihood from incomplete data via the EM algorithm", J. Royal
// Statistical Society B 39, 1 (1977).
#include "prior/scene_paints.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace spi {
namespace {

constexpr int learning_steps = 12;          // in each round; more change no result
constexpr double generic_spectra = 0.01;    // that keep the learned covariance from collapsing
constexpr double outside_roughness = 1e-4;  // of what the basis of paints leaves out
constexpr double usual_lines = 1e-3;        // a spectrum with this variance of lines counts half

// The more varied a scene's paints are, the more of each the others have not shown. This is a share of the generic
// covariance, for each unit of the learned one's median eigenvalue.
constexpr double unlike_slope = 0.4;
constexpr double least_unlike = 0.01;
constexpr double most_unlike = 0.1;

constexpr double near_paints = 7;  // a paint's weight falls by e over so many places in the order of likeness
constexpr double far_share = 0.1;  // of all the paints' covariance, beside that of the near ones

/// What one spectrum tells of its paint's coordinates in a basis, whatever its polarization is.
struct Sighting {
  Matrix precision;
  Vector coordinates;  // × the precision
  double weight;
};

Sighting sighting_of(const Posterior& posterior, const SpectralPrior& prior, const Matrix& basis, const Matrix& outside,
                     const Vector& log_mean) {
  Matrix covariance = sandwich(posterior.sensitivity, posterior.finish_covariance) + outside;
  covariance += posterior.line_variance * prior.lines;
  covariance.diagonal() += posterior.log_variances;
  Matrix columns(basis.rows(), basis.cols() + 1);
  columns << basis, posterior.unsmoothed - log_mean;
  const double spread = (columns.rightCols(1).array() - columns.rightCols(1).mean()).square().mean();
  columns.rightCols(1).array() -= columns.rightCols(1).mean();
  columns = Cholesky(std::move(covariance)).whiten(std::move(columns));
  const Matrix gram = product(columns.leftCols(basis.cols()).transpose(), columns);
  // Spectra that stray far count less, so that no wild one teaches the others.
  return {gram.leftCols(basis.cols()), gram.rightCols(1), 1 / (1 + spread + posterior.line_variance / usual_lines)};
}

}  // namespace

ScenePaints::ScenePaints(const SpectralPrior& prior, std::vector<const Posterior*> teachers, Illumination& light)
    : teachers_(std::move(teachers)),
      basis_(light.sampling.size() > 0 ? light.sampling * prior.paint_basis : prior.paint_basis),
      moments_(teachers_.size()) {
  const Index size = basis_.cols();
  const Matrix outside = (outside_roughness * prior.bends).array() + 1;
  std::vector<Sighting> sightings(teachers_.size());
  parallel_each(static_cast<int>(teachers_.size()), [&](int index) {
    sightings[index] = sighting_of(*teachers_[index], prior, basis_, outside, light.log_mean);
  });
  double total = 0;
  for (const auto& sighting : sightings) total += sighting.weight;

  // The basis is scaled so that generic paints have the identity as their covariance.
  const double generic_share = generic_spectra / total;
  Vector mean = Vector::Zero(size);
  Matrix covariance = Matrix::Identity(size, size);
  Matrix found(size, sightings.size());
  for (int step = 0; step < learning_steps; ++step) {
    const Matrix precision = Cholesky(covariance).inverse();
    parallel_each(static_cast<int>(sightings.size()), [&](int index) {
      const auto& sighting = sightings[index];
      moments_[index] = Cholesky(precision + sighting.precision).inverse();
      found.col(index) = moments_[index] * (sighting.coordinates + precision * mean);
    });
    mean.setZero();
    for (Index index = 0; index < found.cols(); ++index) mean += sightings[index].weight / total * found.col(index);
    found.colwise() -= mean;
    covariance = generic_share * Matrix::Identity(size, size);
    for (Index index = 0; index < found.cols(); ++index) {
      moments_[index] += found.col(index) * found.col(index).transpose();
      covariance += sightings[index].weight / total * moments_[index];
    }
  }
  curves_ = product(basis_, found);
  curves_.rowwise() -= curves_.colwise().mean().eval();
  light.paints = sandwich(basis_, covariance);
  light.unlike_share =
      std::clamp(unlike_slope * eigen_decomposition(covariance).values[size / 2], least_unlike, most_unlike);
  light.log_mean += basis_ * mean;

  // What is too sharp for the basis and common to all is the lamp's.
  Vector common = Vector::Zero(prior.bands());
  light.states = Matrix::Zero(3 * prior.terms(), 3 * prior.terms());
  for (std::size_t index = 0; index < teachers_.size(); ++index) {
    const auto& posterior = *teachers_[index];
    const double weight = sightings[index].weight / total;
    common += weight * (posterior.s0.array().log().matrix() - light.log_mean);

    light.states += weight * posterior.coefficients * posterior.coefficients.transpose();
  }
  const Matrix directions = prior.paint_basis.colwise().normalized();
  common.array() -= common.mean();
  light.log_mean += common - directions * (directions.transpose() * common);
  light.log_mean.array() -= light.log_mean.mean();
  light.resolve(prior, light.log_mean.array().exp());
}

Matrix ScenePaints::covariance_near(const Illumination& light, const Posterior& posterior) const {
  Vector logs = posterior.s0.array().log() - light.log_mean.array();
  logs.array() -= logs.mean();
  const Vector distances = (curves_.colwise() - logs).colwise().squaredNorm();
  std::vector<Index> order(teachers_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Index index) { return teachers_[index] == &posterior; });
  if (order.empty()) return light.paints;
  std::ranges::stable_sort(order, {}, [&](Index index) { return distances[index]; });
  const Eigen::ArrayXd weights =
      (Eigen::ArrayXd::LinSpaced(std::ssize(order), 1, static_cast<double>(order.size())) / -near_paints).exp();
  Matrix moment = Matrix::Zero(basis_.cols(), basis_.cols());
  for (Index place = 0; place < weights.size(); ++place) moment += weights[place] * moments_[order[place]];
  return sandwich(basis_, moment / weights.sum()) + far_share * light.paints;
}

}  // namespace spi
