// K. Fukunaga and L. Hostetler, "The estimation of the gradient of a density function, with applications in pattern
// recognition", IEEE Trans. Information Theory 21, 32 (1975): the mean shift.
#include "prior/matte_consensus.hpp"

#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double agreement = 0.04;  // of each component, among paints that have one state
constexpr double least_agreeing = 3;
constexpr double matte_odds = 3;            // against one sheet before all the paints; far more if only some agree
constexpr double any_degree = 0.35;         // of each component of such a sheet's state
constexpr double least_false_state = 0.01;  // a standard deviation that any lamp may give
constexpr double agreement_weight = 4;      // a state that twice as many paints share has four times the odds
constexpr int mean_shifts = 5;

/// Twice the negative logarithm of a state's normal density, but for a constant.
double deviance(double variance, const Vector& state) {
  return state.squaredNorm() / variance + 3 * std::log(variance);
}

}  // namespace

MatteConsensus::MatteConsensus(const SpectralPrior& prior, const Posterior& mean,
                               const std::vector<const Posterior*>& posteriors)
    : log_fringes(Vector::Zero(prior.bands())) {
  // Whole curves, scaled so that their lengths are RMS degrees: a state that turns may have a mean of 0.
  Matrix states(3 * prior.bands(), posteriors.size());
  for (Index index = 0; index < states.cols(); ++index) {
    const Matrix state = posteriors[index]->state() / std::sqrt(prior.bands());
    states.col(index) = Vector::Map(state.data(), state.size());
  }
  const auto nearness = [&](const Vector& state) -> Vector {
    return ((states.colwise() - state).colwise().squaredNorm() / (-2 * square(agreement))).array().exp();
  };
  const double of_lamp = squared_error(mean.basis, mean.covariance).mean() / 3 + square(least_false_state);
  const double of_sheet = of_lamp + square(any_degree);

  double least_cost = INFINITY;
  Vector members;
  for (Vector state : states.colwise()) {
    for (int shift = 0; shift < mean_shifts; ++shift) {
      const Vector near = nearness(state);
      state = states * near / near.sum();
    }
    const Vector near = nearness(state);
    const double cost = deviance(of_lamp, state) - agreement_weight * std::log(near.sum());
    if (near.sum() < least_agreeing || cost >= least_cost) continue;
    least_cost = cost;
    members = near / near.sum();
    probability = 1 / (1 + std::exp((deviance(of_lamp, state) - deviance(of_sheet, state)) / 2) * square(near.mean()) /
                               matte_odds);
  }
  const Vector unpolarized = prior.model.integrate(prior.fine_rows.col(0));
  for (Index index = 0; index < members.size(); ++index) {
    const auto& posterior = *posteriors[index];
    log_fringes.array() +=
        members[index] * (posterior.readings.array() / (posterior.s0.array() * unpolarized.array())).log();
  }
}

}  // namespace spi
