// D. Wipf and S. Nagarajan, "A unified Bayesian framework for MEG/EEG source imaging", NeuroImage 44, 947 (2009).
#include "prior/scene_finish.hpp"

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
  // Each step raises the evidence, and shrinks what no state needs far sooner than expectation–maximization would.
  for (int step = 0; step < finish_steps; ++step) {
    const Matrix all = prior.finish_of(factor, 1, false).factor;
    const Matrix identity = Matrix::Identity(all.cols(), all.cols());
    std::vector<Matrix> means(evidence.size());  // term by direction, as multiples of the factor's columns
    std::vector<Matrix> known(evidence.size());  // how much of the prior variance of those the state has settled
    parallel_each(static_cast<int>(evidence.size()), [&](int state) {
      const Matrix reduced = product(all.transpose(), evidence[state]);
      const Matrix covariance = Cholesky(identity + product(reduced.leftCols(all.rows()), all)).inverse();
      const Vector mean = covariance * reduced.rightCols(1);
      means[state] = Matrix::Map(mean.data(), terms, all.cols() / terms);
      known[state] = identity - covariance;
    });
    Matrix found = inertia * Matrix::Identity(terms, terms);
    Matrix expected = found;
    for (std::size_t state = 0; state < evidence.size(); ++state) {
      add_product(means[state], means[state].transpose(), 1, found);
      for (Index at = 0; at < all.cols(); at += terms) expected += known[state].block(at, at, terms, terms);
    }
    // The curves are as doubtful as the mean of the states would be, had nothing been learned.
    for (std::size_t state = 0; step == 0 && state < known.size(); ++state)
      curve_covariance += sandwich(all, identity - known[state]) / square(static_cast<double>(known.size()));
    const double slight = square(slight_curve) * static_cast<double>(prior.fine_basis.rows());
    const Cholesky of_all(sandwich(factor, found) + slight * Matrix::Identity(terms, terms));
    for (auto state = std::ssize(evidence) - 1; step >= clear_step && state >= 0; --state) {
      const Matrix share = of_all.whiten(product(factor, means[state]));
      if (eigen_decomposition(share.transpose() * share).values[0] > lone_share)
        evidence.erase(evidence.begin() + state);
    }
    if (evidence.size() < least_teaching_states) return std::nullopt;
    const Matrix root = power_of(expected, 0.5);
    const Matrix inverse_root = power_of(expected, -0.5);
    factor = factor * power_of(sandwich(inverse_root, power_of(sandwich(root, found), 0.5)), 0.5);
  }
  auto finish = prior.finish_of(factor, common_odds, false);
  finish.curve_covariance = std::move(curve_covariance);
  return finish;
}

}  // namespace spi
