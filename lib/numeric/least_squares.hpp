#pragma once

#include <functional>
#include <vector>

#include "numeric/matrix.hpp"

namespace spi {

struct Solution {
  Vector values;
  Vector residuals;
  Matrix covariance;  // if the residuals have a variance of 1

  /// Of each value, with the residuals' own scatter as their noise.
  Vector deviations() const;
};

using ResidualFunction = std::function<Vector(const Vector& unknowns)>;

/// Eigen's Levenberg–Marquardt, for a few unknowns that are scaled so that a change of 1e-5 is small but not lost.
Solution least_squares(const ResidualFunction& residuals_at, Vector start, int most_steps = 40);

struct Regression {
  Vector weights = {};  // of the samples; 1 without them
  double ridge = 0;     // the weight of the coefficients' squares
  /// A combination of terms that is this much weaker than the strongest counts as rounding, and gets no coefficient.
  double rank_threshold = 1e-7;
};

/// The coefficients of `terms` that best make up each column of `values`, with a sample in each row. Of terms that
/// repeat each other, it gives the smallest.
Matrix regress(const Matrix& terms, const Matrix& values, const Regression& options = {});

/// 1, x, x² and so on up to `degree`, one to a column.
Matrix powers_of(const Vector& x, int degree);

/// Points within ±`reach` along each axis, the origin first: `step` apart, or further where they would exceed `most`.
std::vector<Vector> grid_within(const Vector& reach, double step, int most);

}  // namespace spi
