#pragma once

#include <functional>
#include <vector>

#include "base/matrix.hpp"

namespace spi {

struct Solution {
  Vector values;
  Vector residuals;
  Matrix covariance;  // if the residuals have a variance of 1

  /// Of each value, with the residuals' own scatter as their noise.
  Vector deviations() const;
};

/// Levenberg-Marquardt, for a few unknowns that are scaled so that a change of 1e-5 is small but not lost.
Solution least_squares(const std::function<Vector(const Vector&)>& residuals_at, Vector start, int most_steps = 40);

/// The coefficients of `terms` that best make up each column of `values`. Terms may repeat each other.
Matrix regress(const Matrix& terms, const Matrix& values);

/// 1, x, x² and so on up to `degree`, one to a column.
Matrix powers_of(const Vector& x, int degree);

/// Points within ±`reach` along each axis, the origin first: `step` apart, or further where they would exceed `most`.
std::vector<Vector> grid_within(const Vector& reach, double step, int most);

}  // namespace spi
