#pragma once

#include "base/matrix.hpp"

// Eigen's decompositions are slow to compile, so each is instantiated once, behind these.
namespace spi {

struct EigenDecomposition {
  Vector values;  // descending
  Matrix vectors;
};

EigenDecomposition eigen_decomposition(const Matrix& symmetric);

/// Solves with a symmetric positive definite matrix.
class Cholesky {
 public:
  explicit Cholesky(Matrix positive);

  Matrix solve(Matrix right) const;

  /// L⁻¹ right, whose squared norm is rightᵀ A⁻¹ right.
  Matrix whiten(Matrix right) const;
  Matrix inverse() const;
  double log_determinant() const;

 private:
  Matrix lower_;
};

}  // namespace spi
