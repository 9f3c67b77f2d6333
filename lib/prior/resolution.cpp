#include "prior/resolution.hpp"

#include <algorithm>

#include "numeric/kernels.hpp"
#include "numeric/linear_algebra.hpp"
#include "optics/unseen.hpp"

namespace spi {

double separating_length(const Matrix& rows, const Vector& positions, Index band) {
  const auto rank = 4 - std::ssize(unseen_directions(rows));
  const auto separation = [&](double length) {
    const Vector window = rbf_kernel(positions, positions.segment(band, 1), length);
    const Vector values = eigen_decomposition(rows.transpose() * window.asDiagonal() * rows).values;
    return values[rank - 1] / values[0];
  };
  // Until a window twice as wide does little better.
  double length = 2.0 / static_cast<double>(rows.rows());
  while (length < 2 && separation(length) < std::max(0.5 * separation(2 * length), 1e-6)) length *= 1.05;
  return length;
}

double separating_length(const Matrix& rows, const Vector& positions) {
  Index middle = 0;
  positions.cwiseAbs().minCoeff(&middle);
  return separating_length(rows, positions, middle);
}

}  // namespace spi
