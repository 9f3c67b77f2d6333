#include "base/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace spi {

EigenDecomposition eigen_decomposition(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

Cholesky::Cholesky(Matrix positive) : lower_(std::move(positive)) {
  // Rounding can leave a kernel matrix just short of definite.
  lower_.diagonal() *= 1 + 1e-13;
  const Eigen::LLT<Eigen::Ref<Matrix>> in_place(lower_);
}

Matrix Cholesky::whiten(Matrix right) const {
  if (right.size() > 0) lower_.triangularView<Eigen::Lower>().solveInPlace(right);
  return right;
}

Matrix Cholesky::solve(Matrix right) const {
  right = whiten(std::move(right));
  if (right.size() > 0) lower_.triangularView<Eigen::Lower>().adjoint().solveInPlace(right);
  return right;
}

Matrix Cholesky::inverse() const { return solve(Matrix::Identity(lower_.rows(), lower_.rows())); }

double Cholesky::log_determinant() const { return 2 * lower_.diagonal().array().log().sum(); }

}  // namespace spi
