#pragma once

#include "numeric/matrix.hpp"

namespace spi {

/// The bands' centres, scaled to [−1, 1].
inline Vector positions_of(const Vector& nm) {
  return (2 * nm.array() - nm.minCoeff() - nm.maxCoeff()) / (nm.maxCoeff() - nm.minCoeff());
}

/// The radial basis function kernel, exp(−d² / 2 length²), between two sets of positions: the correlation of a curve
/// that changes over `length`.
inline Matrix rbf_kernel(const Vector& first, const Vector& second, double length) {
  const Eigen::ArrayXXd distance = (first.replicate(1, second.size()).rowwise() - second.transpose()) / length;
  return (-0.5 * distance.square()).max(-50).exp();  // denormals are slow
}

inline Matrix rbf_kernel(const Vector& positions, double length) { return rbf_kernel(positions, positions, length); }

/// Matérn's kernel of order 5/2: the correlation of a curve that has a curvature, but is rougher than the RBF's.
inline Matrix matern_kernel(const Vector& positions, double length) {
  const Eigen::ArrayXXd distance =
      (positions.replicate(1, positions.size()).rowwise() - positions.transpose()).cwiseAbs() * (std::sqrt(5) / length);
  return (1 + distance + distance.square() / 3) * (-distance).max(-50).exp();
}

}  // namespace spi
