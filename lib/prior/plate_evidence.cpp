// B. Efron and C. Stein, "The jackknife estimate of variance", Annals of Statistics 9, 586 (1981).
#include "prior/plate_evidence.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double grid_step = 0.5;        // radians; a cost's valley is about a radian wide
constexpr double fine_grid_step = 0.07;  // to within which a cost is a parabola
constexpr int most_grid_points = 700;
constexpr double robust_cost = 20;  // past it a witness's cost grows as a logarithm, so that none outvotes the others
constexpr double stencil_step = 0.04;
constexpr int most_newton_steps = 6;
constexpr double longest_step = 0.15;
constexpr double settled_step = 0.005;

}  // namespace

Vector phase_tolerances(const Modulator& modulator, double nm) {
  Vector reach(modulator.retarders.size());
  std::ranges::transform(modulator.retarders, reach.begin(),
                         [&](const Retarder& plate) { return plate.tolerance_mm * phase_per_mm(plate, nm); });
  return reach;
}

/// One state's cost near some offsets.
struct PlateEvidence::Quadratic {
  Vector gradient;
  Matrix hessian;
};

struct PlateEvidence::Fitted {
  std::vector<Posterior> posteriors;
  std::vector<std::vector<int>> states;  // the witnesses of each
};

PlateEvidence::PlateEvidence(const SpectralPrior& prior, Modulator nominal, std::vector<Observation> witnesses,
                             const Job& job)
    : prior_(prior), nominal_(std::move(nominal)), witnesses_(std::move(witnesses)), light_(prior), job_(job) {}

Matrix PlateEvidence::rows_at(const Vector& offsets) const {
  return prior_.model.measurement_matrix(with_phase_errors(nominal_, offsets, prior_.model.nm().mean()));
}

/// Half a wave of error looks like another scene, so descent from the nominal value is not enough.
Vector PlateEvidence::best_on_grid(const Vector& reach) const {
  std::vector<SpectrumFit> fits;
  for (const auto& witness : witnesses_) fits.emplace_back(prior_, light_, witness).hold(nullptr);
  const auto costs_of = [&](const Vector& offsets) {
    job_.check();
    const Matrix rows = rows_at(offsets);
    Vector costs(fits.size());
    for (Index witness = 0; witness < costs.size(); ++witness) costs[witness] = fits[witness].steady_cost(rows);
    return costs;
  };
  const auto best_of = [&](const std::vector<Vector>& trials) {
    Matrix costs(fits.size(), trials.size());
    parallel_each(static_cast<int>(trials.size()), [&](int trial) { costs.col(trial) = costs_of(trials[trial]); });
    Index best = 0;
    ((costs.colwise() - costs.rowwise().minCoeff()) / robust_cost).array().log1p().colwise().sum().minCoeff(&best);
    return trials[best];
  };
  const Vector coarse = best_of(grid_within(reach, grid_step, most_grid_points));
  auto near = grid_within(reach.cwiseMin(grid_step / 2), fine_grid_step, most_grid_points);
  for (auto& offsets : near) offsets = (coarse + offsets).cwiseMin(reach).cwiseMax(-reach);
  return best_of(near);
}

PlateEvidence::Fitted PlateEvidence::fit_at(const Vector& offsets) const {
  auto moved = prior_;
  moved.fine_rows = rows_at(offsets);
  Fitted fitted{std::vector<Posterior>(witnesses_.size()), {}};
  parallel_each(static_cast<int>(witnesses_.size()), [&](int index) {
    job_.check();
    fitted.posteriors[index] = SpectrumFit(moved, light_, witnesses_[index]).solve();
  });
  std::vector<const Posterior*> all;
  std::ranges::transform(fitted.posteriors, std::back_inserter(all), [](const Posterior& each) { return &each; });
  fitted.states = group_by_state(all, telling_degree);
  return fitted;
}

double PlateEvidence::cost(const Vector& offsets) const {
  double sum = 0;
  for (const auto& posterior : fit_at(offsets).posteriors) sum += posterior.cost;
  return sum;
}

std::vector<PlateEvidence::Quadratic> PlateEvidence::votes_at(const Vector& offsets, const Vector& reach) const {
  const Index plates = offsets.size();
  const auto nudge = [&](Index plate) -> Vector {
    return Vector::Unit(plates, plate) * (reach[plate] > 0 ? stencil_step : 0);
  };
  std::vector<Matrix> stencil{rows_at(offsets)};
  for (Index i = 0; i < plates; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Vector step = i == j ? nudge(i) : Vector(nudge(i) + nudge(j));
      stencil.insert(stencil.end(), {rows_at(offsets + step), rows_at(offsets - step)});
    }
  }
  const auto fitted = fit_at(offsets);
  std::vector<Quadratic> votes(fitted.states.size());
  parallel_each(static_cast<int>(votes.size()), [&](int state) {
    Vector costs = Vector::Zero(std::ssize(stencil));
    for (const int index : fitted.states[state]) {
      SpectrumFit fit(prior_, light_, witnesses_[index]);
      fit.hold(&fitted.posteriors[index]);
      for (Index point = 0; point < costs.size(); ++point)
        costs[point] += fit.cost(stencil[point], fitted.posteriors[index].coefficients);
    }
    costs /= static_cast<double>(fitted.states[state].size());
    const auto pair_at = [&](Index i, Index j) { return costs.segment(1 + i * (i + 1) + 2 * j, 2); };
    const auto bend = [&](Index i, Index j) { return (pair_at(i, j).sum() - 2 * costs[0]) / square(stencil_step); };
    Quadratic vote{Vector(plates), Matrix(plates, plates)};
    for (Index i = 0; i < plates; ++i) {
      vote.gradient[i] = (pair_at(i, i)[0] - pair_at(i, i)[1]) / (2 * stencil_step);
      for (Index j = 0; j <= i; ++j)
        vote.hessian(i, j) = vote.hessian(j, i) = i == j ? bend(i, i) : (bend(i, j) - bend(i, i) - bend(j, j)) / 2;
    }
    // A state on the shoulder of its valley tells a direction, and no more.
    const auto [values, vectors] = eigen_decomposition(vote.hessian);
    vote.hessian = vectors * values.cwiseMax(0).asDiagonal() * vectors.transpose();
    votes[state] = vote;
  });
  return votes;
}

PlateEvidence::Found PlateEvidence::search(const Vector& reach) const {
  // As a Gaussian with the variance of a uniform belief within the reach.
  constexpr double fixed_reach = 1e-6;
  const Vector precisions = 2 * 3 * reach.cwiseMax(fixed_reach).cwiseAbs2().cwiseInverse();
  Found found{best_on_grid(reach), {}, 0};
  double longest = longest_step;
  Vector last_step = Vector::Zero(reach.size());
  for (int round = 1;; ++round) {
    const auto votes = votes_at(found.offsets, reach);
    Quadratic all{precisions.cwiseProduct(found.offsets), precisions.asDiagonal()};
    for (const auto& vote : votes) all = {all.gradient + vote.gradient, all.hessian + vote.hessian};
    const Cholesky hessian(all.hessian);
    const Vector step = -hessian.solve_vector(all.gradient);
    if (step.dot(last_step) < 0) longest /= 3;
    last_step = step;
    const Vector before = found.offsets;
    found.offsets = (before + step / std::max(1.0, step.norm() / longest)).cwiseMin(reach).cwiseMax(-reach);
    if (round < most_newton_steps && (found.offsets - before).norm() > settled_step) continue;

    // States that disagree, or one that decides alone, move the result when they are left out.
    Vector variances = 2 * hessian.inverse().diagonal() + (found.offsets - before).cwiseAbs2();
    for (const auto& vote : votes)
      variances +=
          (Cholesky(all.hessian - vote.hessian).solve_vector(vote.gradient - all.gradient) - step).cwiseAbs2() *
          (votes.size() > 1 ? 1 : 0);
    found.deviations = variances.cwiseSqrt().cwiseMin(reach);
    found.states = static_cast<int>(votes.size());
    return found;
  }
}

}  // namespace spi
