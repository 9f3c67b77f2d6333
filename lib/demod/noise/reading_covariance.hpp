#pragma once

#include "numeric/matrix.hpp"

namespace spi {

/// The covariance of two sets of readings, given that of S0 and that of each of S1..S3.
inline Matrix reading_covariance(const Matrix& first_rows, const Matrix& second_rows, const Matrix& intensity,
                                 const Matrix& polarized) {
  return intensity.cwiseProduct(first_rows.col(0) * second_rows.col(0).transpose()) +
         polarized.cwiseProduct(first_rows.rightCols(3).lazyProduct(second_rows.rightCols(3).transpose()));
}

}  // namespace spi
