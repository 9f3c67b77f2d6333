// D. Wipf and S. Nagarajan, "A unified Bayesian framework for MEG/EEG source imaging", NeuroImage 44, 947 (2009).
#include "prior/scene_finish.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr std::size_t least_teaching_states = 6;  // fewer have about as many components as there are terms
constexpr int finish_steps = 16;                  // more change no result
constexpr double inertia = 0.3;                   // in states: it holds what they do not show at the generic belief
constexpr double generous_power = 0.4;  // of the generic covariance; under 1/2, it starts the fine terms with more room
constexpr double common_odds = 0.1;     // against a sheet, since it is judged by the spectra that taught it

// A curve that one state alone needs would only repeat that state's own error, and make it look certain. From the
// step at which the curves are clear, a state with this much of one to itself is left out.
constexpr double lone_share = 0.6;
constexpr double slight_curve = 0.03;  // an RMS degree; a curve under it does no harm
constexpr int clear_step = 5;

constexpr std::size_t most_teaching_states = 32;
constexpr double unlike_bends = 1e-4;  // their variance, beyond what the scene's paints have shown

/// Gᵀ C⁻¹ [G w] for one spectrum, where C is the covariance of the scene's paints and of the noise.
Matrix evidence_of(const SpectralPrior& prior, const Illumination& light, const Posterior& posterior) {
  Matrix covariance = (light.paints + unlike_bends * prior.bends + posterior.line_variance * prior.lines).array() + 1;
  covariance.diagonal() += posterior.log_variances;
  Vector logs = posterior.unsmoothed - light.log_mean;
  logs.array() -= logs.mean();
  Matrix columns(prior.bands(), posterior.sensitivity.cols() + 1);
  columns << posterior.sensitivity, logs + posterior.sensitivity * posterior.coefficients;
  columns = Cholesky(std::move(covariance)).whiten(std::move(columns));
  return product(columns.leftCols(posterior.sensitivity.cols()).transpose(), columns);
}

Matrix power_of(const Matrix& symmetric, double exponent) {
  const auto [values, vectors] = eigen_decomposition(symmetric);
  return vectors * values.array().max(1e-12).pow(exponent).matrix().asDiagonal() * vectors.transpose();
}

/// One state's posterior, in multiples of the columns of a finish's factor.
struct StateFit {
  StateFit() = default;
  StateFit(const Matrix& evidence, const Matrix& factor, Index terms) {
    const Matrix reduced = product(factor.transpose(), evidence);
    covariance =
        Cholesky(Matrix::Identity(factor.cols(), factor.cols()) + product(reduced.leftCols(factor.rows()), factor))
            .inverse();
    const Vector all = covariance * reduced.rightCols(1);
    mean = Matrix::Map(all.data(), terms, factor.cols() / terms);
  }

  Matrix mean;  // term by direction
  Matrix covariance;
};

std::vector<StateFit> fit_states(const std::vector<Matrix>& evidence, const Finish& finish, Index terms) {
  std::vector<StateFit> fits(evidence.size());
  parallel_each(static_cast<int>(fits.size()), [&](int state) {
    fits[state] = {evidence[state], finish.factor, terms};
  });
  return fits;
}

/// What the factor is multiplied by: it brings the second moment that the states show to what the finish expects of
/// them. That raises the evidence, and shrinks what no state needs far sooner than expectation–maximization would.
Matrix step_for(const std::vector<StateFit>& fits, Index terms) {
  const Matrix identity = Matrix::Identity(terms, terms);
  Matrix found = inertia * identity;
  Matrix expected = found;
  for (const auto& fit : fits) {
    add_product(fit.mean, fit.mean.transpose(), 1, found);
    for (Index at = 0; at < fit.covariance.cols(); at += terms)
      expected += identity - fit.covariance.block(at, at, terms, terms);
  }
  return power_of(sandwich(power_of(expected, -0.5), power_of(sandwich(power_of(expected, 0.5), found), 0.5)), 0.5);
}

void drop_lone_states(const SpectralPrior& prior, const Matrix& factor, const std::vector<StateFit>& fits,
                      std::vector<Matrix>& evidence) {
  std::vector<Matrix> curves;
  std::ranges::transform(fits, std::back_inserter(curves),
                         [&](const StateFit& fit) { return product(factor, fit.mean); });
  Matrix moment = inertia * factor * factor.transpose();
  moment.diagonal().array() += square(slight_curve) * static_cast<double>(prior.fine_basis.rows());
  for (const Matrix& own : curves) add_product(own, own.transpose(), 1, moment);
  const Cholesky of_all(moment);
  for (auto state = std::ssize(curves) - 1; state >= 0; --state) {
    const Matrix share = of_all.whiten(curves[state]);
    if (eigen_decomposition(share.transpose() * share).values[0] > lone_share) evidence.erase(evidence.begin() + state);
  }
}

}  // namespace

std::optional<Finish> learn_finish(const SpectralPrior& prior, const Illumination& light,
                                   const std::vector<const Posterior*>& posteriors) {
  auto states = group_by_state(posteriors, telling_degree);
  states.resize(std::min(states.size(), most_teaching_states));
  if (states.size() < least_teaching_states) return std::nullopt;
  const Index terms = prior.terms();
  // One spectrum speaks for each state. Its paints err much alike, so more would only make that error convincing.
  std::vector<Matrix> evidence(states.size());
  parallel_each(static_cast<int>(states.size()),
                [&](int state) { evidence[state] = evidence_of(prior, light, *posteriors[states[state].front()]); });

  Matrix generic = Matrix::Zero(terms, terms);
  for (const auto& finish : prior.finishes) {
    for (int component = 0; component < 3; ++component)
      generic += finish.covariance.block(component * terms, component * terms, terms, terms) / 3;
  }
  Matrix factor = power_of(generic, generous_power);
  Matrix curve_covariance = Matrix::Zero(3 * terms, 3 * terms);
  for (int step = 0; step < finish_steps; ++step) {
    const Finish finish = prior.finish_of(factor, common_odds, false);
    const auto fits = fit_states(evidence, finish, terms);
    // The curves are as uncertain as the mean of the states is before anything is learned.
    for (std::size_t state = 0; step == 0 && state < fits.size(); ++state)
      curve_covariance += sandwich(finish.factor, fits[state].covariance) / square(static_cast<double>(fits.size()));
    if (step >= clear_step) drop_lone_states(prior, factor, fits, evidence);
    if (evidence.size() < least_teaching_states) return std::nullopt;
    factor = factor * step_for(fits, terms);
  }
  auto finish = prior.finish_of(factor, common_odds, false);
  finish.curve_covariance = std::move(curve_covariance);
  return finish;
}

}  // namespace spi
