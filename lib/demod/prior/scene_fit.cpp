// J. Bovy, D. W. Hogg and S. T. Roweis, "Extreme deconvolution: inferring complete distribution functions from noisy,
// heterogeneous and incomplete observations", Annals of Applied Statistics 5, 1657 (2011).
// A. P. Dempster, N. M. Laird and D. B. Rubin, "Maximum likelihood from incomplete data via the EM algorithm", J. Royal
// Statistical Society B 39, 1 (1977).
#include "demod/prior/scene_fit.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace spi {
namespace {

constexpr int learning_rounds = 2;          // more make the scene believe its own first guesses
constexpr std::size_t least_teachers = 96;  // the clearest spectra, or half of all; the others add time and little else
constexpr double least_teacher_signal = 5;  // times the noise: a darker spectrum's logarithm is its noise's

constexpr int learning_steps = 12;          // in each round; more change no result
constexpr double generic_spectra = 0.01;    // that keep the learned covariance from collapsing
constexpr double outside_roughness = 1e-4;  // of what the basis of paints leaves out
constexpr double rare_share = 0.05;         // of the mean number of pixels in a cluster
constexpr double usual_lines = 1e-3;        // a spectrum with this variance of lines counts half
constexpr double roughest_paint = 0.1;      // but for dyes
constexpr double sharp_variance = 0.01;     // features that such a paint has less of than this count as sharp

Observation mean_of(const std::vector<Observation>& spectra, const std::vector<int>& chosen) {
  const Index bands = spectra.front().readings.size();
  Observation mean{Vector::Zero(bands), Vector::Zero(bands)};
  for (const int index : chosen) {
    const auto& spectrum = spectra[index];
    const double scale = 1 / spectrum.readings.cwiseMax(spectrum.noise).mean();
    mean.readings += scale * spectrum.readings;
    mean.noise += (scale * spectrum.noise).cwiseAbs2();
  }
  mean.noise = mean.noise.cwiseSqrt();
  return mean;
}

std::vector<int> teachers_among(const std::vector<Observation>& spectra, const std::vector<double>& pixels) {
  std::vector<int> order(spectra.size());
  std::iota(order.begin(), order.end(), 0);
  // A spike is a clear spectrum too, but few pixels have it.
  const double least_pixels =
      rare_share * std::reduce(pixels.begin(), pixels.end()) / static_cast<double>(pixels.size());
  std::erase_if(order, [&](int index) { return pixels[index] < least_pixels; });
  const auto signal = [&](int index) { return spectra[index].readings.mean() / spectra[index].noise.mean(); };
  std::ranges::stable_sort(order, std::greater(), signal);
  const auto dark = std::stable_partition(order.begin(), order.end(),
                                          [&](int index) { return signal(index) > least_teacher_signal; });
  order.resize(std::clamp<std::size_t>(dark - order.begin(), 1, std::max(least_teachers, order.size() / 2)));
  return order;
}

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

/// The mean and the covariance of the paints, by maximum likelihood. One spectrum confuses some bends with
/// polarization, but another state confuses others, and a matte paint none.
void learn(const SpectralPrior& prior, const std::vector<Posterior>& posteriors, const std::vector<int>& teachers,
           Illumination& light) {
  const Matrix basis = light.sampling.size() > 0 ? light.sampling * prior.paint_basis : prior.paint_basis;
  const Index size = basis.cols();
  const Matrix outside = (outside_roughness * prior.bends).array() + 1;
  std::vector<Sighting> sightings(teachers.size());
  parallel_each(static_cast<int>(teachers.size()), [&](int index) {
    sightings[index] = sighting_of(posteriors[teachers[index]], prior, basis, outside, light.log_mean);
  });
  double total = 0;
  for (const auto& sighting : sightings) total += sighting.weight;

  // The basis is scaled so that generic paints have the identity as their covariance.
  const double generic_share = generic_spectra / total;
  Vector mean = Vector::Zero(size);
  Matrix covariance = Matrix::Identity(size, size);
  std::vector<Matrix> moments(sightings.size());
  Matrix found(size, sightings.size());
  for (int step = 0; step < learning_steps; ++step) {
    const Matrix precision = Cholesky(covariance).inverse();
    parallel_each(static_cast<int>(sightings.size()), [&](int index) {
      const auto& sighting = sightings[index];
      moments[index] = Cholesky(precision + sighting.precision).inverse();
      found.col(index) = moments[index] * (sighting.coordinates + precision * mean);
    });
    mean.setZero();
    for (Index index = 0; index < found.cols(); ++index) mean += sightings[index].weight / total * found.col(index);
    found.colwise() -= mean;
    covariance = generic_share * Matrix::Identity(size, size);
    for (Index index = 0; index < found.cols(); ++index)
      covariance +=
          sightings[index].weight / total * (moments[index] + found.col(index) * found.col(index).transpose());
  }
  light.paints = basis * covariance * basis.transpose();
  light.log_mean += basis * mean;

  // What is too sharp for the basis and common to all is the lamp's.
  Vector common = Vector::Zero(prior.bands());
  light.states = Matrix::Zero(3 * prior.terms(), 3 * prior.terms());
  for (std::size_t index = 0; index < teachers.size(); ++index) {
    const auto& posterior = posteriors[teachers[index]];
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

}  // namespace

Posterior fit_alone(const SpectralPrior& prior, const Observation& spectrum, Illumination& light) {
  // The first pass finds the lines, and the others place them within their bands.
  constexpr int passes = 3;
  light = Illumination(prior);
  auto posterior = SpectrumFit(prior, light, spectrum).solve();
  for (int pass = 1; pass < passes; ++pass) {
    light.resolve(prior, posterior.s0);
    posterior = SpectrumFit(prior, light, spectrum).solve(&posterior);
  }
  return posterior;
}

SceneFit::SceneFit(const SpectralPrior& prior, const std::vector<Observation>& spectra,
                   const std::vector<double>& pixels, const Job& job)
    : light(prior), posteriors(spectra.size()) {
  const auto teachers = teachers_among(spectra, pixels);
  mean = fit_alone(prior, mean_of(spectra, teachers), light);
  light.resolve(prior, mean.s0);
  light.log_mean = light.lamp.array().log();
  const auto fit = [&](int index) {
    job.check();
    auto& posterior = posteriors[index];
    posterior = SpectrumFit(prior, light, spectra[index]).solve(posterior.s0.size() > 0 ? &posterior : nullptr);
  };
  for (int round = 0; round < learning_rounds; ++round) {
    parallel_each(static_cast<int>(teachers.size()), [&](int teacher) { fit(teachers[teacher]); });
    learn(prior, posteriors, teachers, light);
  }
  parallel_each(static_cast<int>(spectra.size()), fit);

  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double squares = 0;
  for (const int index : teachers) {
    sum += posteriors[index].mean_state();
    squares += posteriors[index].mean_state().squaredNorm();
  }
  const auto count = static_cast<double>(teachers.size());
  const double scatter = squares / count - (sum / count).squaredNorm();
  constexpr double telling_scatter = 0.01;  // states 0.1 apart show which bends are the lamp's
  lamp_variance = squared_error(mean.basis, mean.covariance) * telling_scatter / (telling_scatter + scatter);
}

Sharpness::Sharpness(const SpectralPrior& prior)
    : covariance_(prior.paint_covariance(roughest_paint, Vector::Ones(prior.bands())) +
                  sharp_variance * Matrix::Identity(prior.bands(), prior.bands())) {}

Vector Sharpness::of(const Vector& logs) const {
  return sharp_variance * covariance_.solve_vector(logs.array() - logs.mean());
}

}  // namespace spi
