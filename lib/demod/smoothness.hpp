#pragma once

#include "base/matrix.hpp"

namespace spi {

/// The bands' centres, scaled to [−1, 1].
inline Vector positions_of(const Vector& nm) {
  return (2 * nm.array() - nm.minCoeff() - nm.maxCoeff()) / (nm.maxCoeff() - nm.minCoeff());
}

/// The correlation, between two sets of positions, of a curve that changes over `length`.
inline Matrix smoothness(const Vector& first, const Vector& second, double length) {
  const Eigen::ArrayXXd distance = (first.replicate(1, second.size()).rowwise() - second.transpose()) / length;
  return (-0.5 * distance.square()).max(-50).exp();  // denormals are slow
}

inline Matrix smoothness(const Vector& positions, double length) { return smoothness(positions, positions, length); }

/// The covariance of two sets of readings, given that of S0 and that of each of S1..S3.
inline Matrix reading_covariance(const Matrix& first_rows, const Matrix& second_rows, const Matrix& intensity,
                                 const Matrix& polarized) {
  return intensity.cwiseProduct(first_rows.col(0) * second_rows.col(0).transpose()) +
         polarized.cwiseProduct(first_rows.rightCols(3).lazyProduct(second_rows.rightCols(3).transpose()));
}

}  // namespace spi
