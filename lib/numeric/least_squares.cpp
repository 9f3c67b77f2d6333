#include "numeric/least_squares.hpp"

#include <Eigen/QR>
#include <cmath>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "numeric/linear_algebra.hpp"

namespace spi {
namespace {

/// Of the forward differences. The unknowns are scaled to suit it.
constexpr double difference_step = 1e-5;

/// A step that lowers the sum of squares by less than this share ends the search.
constexpr double least_gain = 1e-7;

/// The residuals and their Jacobian, as Eigen's solver asks for them. It wants no fewer residuals than unknowns, so
/// zeros make up the number.
class Residuals : public Eigen::DenseFunctor<double> {
 public:
  Residuals(const ResidualFunction& residuals_at, Index unknowns, Index residuals)
      : DenseFunctor(static_cast<int>(unknowns), static_cast<int>(std::max(unknowns, residuals))),
        residuals_at_(residuals_at) {}

  int operator()(const Vector& unknowns, Vector& residuals) const {
    // A large residual makes the solver step back, which a NaN would not.
    constexpr double repelling = 1e30;
    const Vector found = residuals_at_(unknowns);
    residuals.setZero(values());
    residuals.head(found.size()) = found.array().isFinite().select(found, repelling);
    return 0;
  }

  int df(const Vector& unknowns, Matrix& jacobian) const {
    Vector here;
    Vector there;
    (*this)(unknowns, here);
    jacobian.resize(values(), inputs());
    for (Index unknown = 0; unknown < inputs(); ++unknown) {
      (*this)(unknowns + difference_step * Vector::Unit(inputs(), unknown), there);
      jacobian.col(unknown) = (there - here) / difference_step;
    }
    return 0;
  }

 private:
  const ResidualFunction& residuals_at_;
};

/// An unknown that changes no residual gets a huge variance.
Matrix covariance_from(const Matrix& jacobian) {
  Matrix information = jacobian.transpose() * jacobian;
  information.diagonal().array() += 1e-14 * information.trace() + 1e-200;
  return Cholesky(std::move(information)).inverse();
}

}  // namespace

Vector Solution::deviations() const {
  const auto freedom = std::max<Index>(residuals.size() - values.size(), 1);
  return (covariance.diagonal() * residuals.squaredNorm() / static_cast<double>(freedom)).cwiseSqrt();
}

Solution least_squares(const ResidualFunction& residuals_at, Vector start, int most_steps) {
  Residuals residuals(residuals_at, start.size(), residuals_at(start).size());
  Eigen::LevenbergMarquardt<Residuals> solver(residuals);
  solver.setFtol(least_gain);
  solver.minimizeInit(start);
  for (int step = 0; step < most_steps; ++step) {
    if (solver.minimizeOneStep(start) != Eigen::LevenbergMarquardtSpace::Running) break;
  }
  Matrix jacobian;
  residuals.df(start, jacobian);
  return {start, residuals_at(start), covariance_from(jacobian)};
}

Matrix regress(const Matrix& terms, const Matrix& values, const Regression& options) {
  // Eigen 3.4's decompositions crash on an empty matrix.
  if (terms.size() == 0) return Matrix::Zero(terms.cols(), values.cols());
  const Index samples = terms.rows();
  const Index penalties = options.ridge > 0 ? terms.cols() : 0;
  const Vector roots = options.weights.size() > 0 ? Vector(options.weights.cwiseSqrt()) : Vector::Ones(samples);
  Matrix left = Matrix::Zero(samples + penalties, terms.cols());
  Matrix right = Matrix::Zero(samples + penalties, values.cols());
  left.topRows(samples) = roots.asDiagonal() * terms;
  left.bottomRows(penalties).diagonal().setConstant(std::sqrt(options.ridge));
  right.topRows(samples) = roots.asDiagonal() * values;
  Eigen::CompleteOrthogonalDecomposition<Matrix> decomposition;
  decomposition.setThreshold(options.rank_threshold);
  return decomposition.compute(left).solve(right);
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
