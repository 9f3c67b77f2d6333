#include "prior/scene_fit.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "prior/matte_consensus.hpp"
#include "prior/scene_finish.hpp"
#include "prior/scene_paints.hpp"

namespace spi {
namespace {

constexpr int learning_rounds = 2;          // more make the scene believe its own first guesses
constexpr std::size_t least_teachers = 96;  // the clearest spectra, or half of all; the others add time and little else
constexpr double least_teacher_signal = 5;  // times the noise: a darker spectrum's logarithm is its noise's

constexpr double rare_share = 0.05;      // of the mean number of pixels in a cluster
constexpr double roughest_paint = 0.1;   // but for dyes
constexpr double sharp_variance = 0.01;  // features that such a paint has less of than this count as sharp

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

Vector lamp_variance_of(const Posterior& mean, const std::vector<const Posterior*>& teachers,
                        const MatteConsensus& matte) {
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double squares = 0;
  for (const Posterior* teacher : teachers) {
    sum += teacher->mean_state();
    squares += teacher->mean_state().squaredNorm();
  }
  const auto count = static_cast<double>(teachers.size());
  const double scatter = squares / count - (sum / count).squaredNorm();
  constexpr double telling_scatter = 0.003;  // states 0.05 from their mean show which bends are the lamp's
  const double share = telling_scatter / (telling_scatter + scatter);
  // Real spectra have heavier tails than the prior, and lines may hide any state at all. Two errors must reach those.
  constexpr double tail_factor = 2.5;
  const Vector ambiguity = squared_error(mean.basis, mean.covariance);
  constexpr double hiding_lines = 0.01;  // as a variance
  if (mean.line_variance <= hiding_lines) return std::lerp(tail_factor, 1.0, mean.matte) * share * ambiguity;
  // No state shows which lines are the lamp's, but matte surfaces do.
  return tail_factor * std::max(share * share, 1 - matte.probability) * ambiguity;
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
                   const std::vector<double>& pixels, bool thorough, const Job& job)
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
  std::vector<const Posterior*> taught;
  std::ranges::transform(teachers, std::back_inserter(taught), [&](int index) { return &posteriors[index]; });
  const auto fit_teachers = [&] {
    parallel_each(static_cast<int>(teachers.size()), [&](int teacher) { fit(teachers[teacher]); });
  };
  fit_teachers();
  const MatteConsensus matte(prior, mean, taught);
  // A smooth lamp's false state is too slight to tell from a sheen that many surfaces have.
  if (Sharpness(prior).has_lines(light.log_mean) && matte.probability > 0.5) {
    light.log_mean += matte.log_fringes;
    light.resolve(prior, light.log_mean.array().exp());
    std::ranges::fill(posteriors, Posterior());
    fit_teachers();
  }
  std::optional<ScenePaints> paints;
  for (int round = 0; round < learning_rounds + (thorough ? 1 : 0); ++round) {
    if (round > 0) fit_teachers();
    paints.emplace(prior, taught, light);
    light.finish = learn_finish(prior, light, taught);
  }
  parallel_each(static_cast<int>(spectra.size()), [&](int index) {
    fit(index);
    if (!thorough) return;
    auto near = light;
    near.paints = paints->covariance_near(light, posteriors[index]);
    posteriors[index] = SpectrumFit(prior, near, spectra[index]).solve(&posteriors[index]);
  });
  lamp_variance = lamp_variance_of(mean, taught, matte);
}

Sharpness::Sharpness(const SpectralPrior& prior)
    : covariance_(prior.paint_covariance(roughest_paint, Vector::Ones(prior.bands())) +
                  sharp_variance * Matrix::Identity(prior.bands(), prior.bands())) {}

bool Sharpness::has_lines(const Vector& log_lamp) const {
  constexpr double smooth_lamp = 0.05;  // RMS; daylight has less
  return of(log_lamp).norm() > smooth_lamp * std::sqrt(log_lamp.size());
}

Vector Sharpness::of(const Vector& logs) const {
  return sharp_variance * covariance_.solve_vector(logs.array() - logs.mean());
}

}  // namespace spi
