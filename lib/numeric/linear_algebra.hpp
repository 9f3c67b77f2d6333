#pragma once

#include <optional>

#include "numeric/matrix.hpp"

// Eigen's decompositions are slow to compile, so each is instantiated once, behind these.
namespace spi {

struct EigenDecomposition {
  Vector values;  // descending
  Matrix vectors;
};

EigenDecomposition eigen_decomposition(const Matrix& symmetric);

/// All of a symmetric matrix's eigenvalues, and on demand its first eigenvectors. With few of those, it is several
/// times quicker than `eigen_decomposition`.
class LeadingEigenvectors {
 public:
  explicit LeadingEigenvectors(const Matrix& symmetric);

  const Vector& values() const { return values_; }  // descending
  Matrix vectors(Index count) const;

 private:
  Matrix reflectors_;  // Householder's, which make it tridiagonal
  Vector factors_;
  Vector diagonal_;
  Vector beside_;
  Vector values_;
};

/// Solves with a symmetric positive definite matrix.
class Cholesky {
 public:
  /// Throws `Error` if it is not positive definite, or not finite.
  explicit Cholesky(Matrix positive);

  /// Nothing in those cases, for a search that can try elsewhere.
  static std::optional<Cholesky> if_definite(Matrix symmetric);

  Matrix solve(Matrix right) const;

  /// Several times quicker than `solve` with one column.
  Vector solve_vector(Vector right) const;

  /// L⁻¹ right, whose squared norm is rightᵀ A⁻¹ right.
  Matrix whiten(Matrix right) const;
  Matrix inverse() const;
  Vector inverse_diagonal() const;
  double log_determinant() const;

 private:
  Cholesky() = default;
  bool factorize(Matrix symmetric);

  Matrix lower_;
};

}  // namespace spi
