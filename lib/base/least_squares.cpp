#include "base/least_squares.hpp"

#include <cmath>

#include "base/linear_algebra.hpp"

namespace spi {
namespace {

Cholesky steadied(Matrix normal, double damping) {
  normal.diagonal() *= 1 + damping;
  normal.diagonal().array() += 1e-14 * normal.trace() + 1e-200;
  return Cholesky(std::move(normal));
}

}  // namespace

Vector Solution::deviations() const {
  const auto freedom = std::max<Index>(residuals.size() - values.size(), 1);
  return (covariance.diagonal() * residuals.squaredNorm() / static_cast<double>(freedom)).cwiseSqrt();
}

Solution least_squares(const std::function<Vector(const Vector&)>& residuals_at, Vector start, int most_steps) {
  constexpr double nudge = 1e-5;
  Solution best{std::move(start), {}, {}};
  best.residuals = residuals_at(best.values);
  const auto count = best.values.size();
  Matrix slopes(best.residuals.size(), count);
  double damping = 1e-3;
  for (int step = 0; step < most_steps; ++step) {
    for (Index unknown = 0; unknown < count; ++unknown)
      slopes.col(unknown) = (residuals_at(best.values + nudge * Vector::Unit(count, unknown)) - best.residuals) / nudge;
    const double before = best.residuals.squaredNorm();
    for (; damping < 1e8; damping *= 10) {
      const Vector trial =
          best.values - steadied(slopes.transpose() * slopes, damping).solve(slopes.transpose() * best.residuals);
      const Vector residuals = residuals_at(trial);
      if (!(residuals.squaredNorm() < before)) continue;
      best = {trial, residuals, {}};
      damping /= 10;
      break;
    }
    if (!(best.residuals.squaredNorm() < before * (1 - 1e-7))) break;
  }
  best.covariance = steadied(slopes.transpose() * slopes, 0).inverse();
  return best;
}

Matrix regress(const Matrix& terms, const Matrix& values) {
  return steadied(terms.transpose() * terms, 0).solve(terms.transpose() * values);
}

Matrix powers_of(const Vector& x, int degree) {
  Matrix powers = Matrix::Ones(x.size(), degree + 1);
  for (int power = 1; power <= degree; ++power) powers.col(power) = powers.col(power - 1).cwiseProduct(x);
  return powers;
}

std::vector<Vector> grid_within(const Vector& reach, double step, int most) {
  while (((reach.array() / step).ceil() * 2 + 1).prod() > most && step < reach.maxCoeff()) step *= 1.1;
  std::vector<Vector> points{Vector::Zero(reach.size())};
  for (Index axis = 0; axis < reach.size(); ++axis) {
    const auto steps = static_cast<int>(std::ceil(reach[axis] / step));
    for (const auto& point : std::vector(points)) {
      for (int at = -steps; at <= steps; ++at) {
        if (at != 0) points.emplace_back(point + Vector::Unit(reach.size(), axis) * reach[axis] * at / steps);
      }
    }
  }
  return points;
}

}  // namespace spi
