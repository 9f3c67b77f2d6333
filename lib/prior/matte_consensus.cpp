// K. Fukunaga and L. Hostetler, "The estimation of the gradient of a density function, with applications in pattern
// recognition", IEEE Trans. Information Theory 21, 32 (1975): the mean shift.
#include "prior/matte_consensus.hpp"

#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double agreement = 0.04;  // of each component, among paints that have one state
constexpr double least_agreeing = 3;
constexpr double matte_odds = 3;            // against one sheet before them all
constexpr double any_degree = 0.35;         // of each component of such a sheet's state
constexpr double least_false_state = 0.01;  // a standard deviation that any lamp may give
constexpr double agreement_weight = 4;      // a state that twice as many paints share has four times the odds
constexpr int mean_shifts = 5;

/// Of the state's mean over the bands.
Matrix mean_covariance(const Posterior& posterior) {
  const Index terms = posterior.basis.cols();
  Matrix mean = Matrix::Zero(3, 3 * terms);
  for (int component = 0; component < 3; ++component)
    mean.block(component, component * terms, 1, terms) = posterior.basis.colwise().mean();
  return sandwich(mean, posterior.covariance);
}

/// Twice the negative logarithm of a normal density, but for a constant.
double surprise(const Cholesky& covariance, const Vector& state) {
  return state.dot(covariance.solve_vector(state)) + covariance.log_determinant();
}

}  // namespace

MatteConsensus::MatteConsensus(const SpectralPrior& prior, const Posterior& mean,
                               const std::vector<const Posterior*>& posteriors)
    : log_fringes(Vector::Zero(prior.bands())) {
  Matrix states(3, posteriors.size());
  for (Index index = 0; index < states.cols(); ++index) states.col(index) = posteriors[index]->mean_state();
  const auto nearness = [&](const Vector& state) -> Vector {
    return ((states.colwise() - state).colwise().squaredNorm() / (-2 * square(agreement))).array().exp();
  };
  const Matrix lamps = mean_covariance(mean) + square(least_false_state) * Matrix::Identity(3, 3);
  const Cholesky of_lamp(lamps);
  const Cholesky of_sheet(lamps + square(any_degree) * Matrix::Identity(3, 3));

  double least_cost = INFINITY;
  Vector members;
  for (Vector state : states.colwise()) {
    for (int shift = 0; shift < mean_shifts; ++shift) {
      const Vector near = nearness(state);
      state = states * near / near.sum();
    }
    const Vector near = nearness(state);
    const double cost = surprise(of_lamp, state) - agreement_weight * std::log(near.sum());
    if (near.sum() < least_agreeing || cost >= least_cost) continue;
    least_cost = cost;
    members = near / near.sum();
    probability = 1 / (1 + std::exp((surprise(of_lamp, state) - surprise(of_sheet, state)) / 2) / matte_odds);
  }
  const Vector unpolarized = prior.model.integrate(prior.fine_rows.col(0));
  for (Index index = 0; index < members.size(); ++index) {
    const auto& posterior = *posteriors[index];
    log_fringes.array() +=
        members[index] * (posterior.readings.array() / (posterior.s0.array() * unpolarized.array())).log();
  }
}

}  // namespace spi
