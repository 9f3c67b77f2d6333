#include "base/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "base/parallel.hpp"

namespace spi {
namespace {

/// By rotations, with a symmetric matrix whose entries are near 1. Where it is singular, the result is large.
Vector solve_tridiagonal(const Vector& diagonal, const Vector& beside, Vector right) {
  const Index size = diagonal.size();
  Eigen::Matrix3Xd upper(3, size);  // each row, from the diagonal on
  upper.col(0) << diagonal[0], size > 1 ? beside[0] : 0, 0;
  for (Index row = 1; row < size; ++row) {
    upper.col(row) << beside[row - 1], diagonal[row], row + 1 < size ? beside[row] : 0;
    Eigen::JacobiRotation<double> rotation;
    rotation.makeGivens(upper(0, row - 1), upper(0, row));
    upper.applyOnTheRight(row - 1, row, rotation);
    right.applyOnTheLeft(row - 1, row, rotation.adjoint());
    upper.col(row) = Eigen::Vector3d(upper(1, row), upper(2, row), 0);
  }
  Vector solution = Vector::Zero(size + 2);
  for (Index row = size - 1; row >= 0; --row) {
    const double pivot = std::copysign(std::max(std::abs(upper(0, row)), 1e-16), upper(0, row));
    solution[row] = (right[row] - upper.col(row).tail<2>().dot(solution.segment<2>(row + 1))) / pivot;
  }
  return solution.head(size);
}

}  // namespace

EigenDecomposition eigen_decomposition(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

LeadingEigenvectors::LeadingEigenvectors(const Matrix& symmetric) {
  const Eigen::Tridiagonalization<Matrix> reduced(symmetric);
  reflectors_ = reduced.packedMatrix();
  factors_ = reduced.householderCoefficients();
  // The solver's test for convergence assumes entries near 1.
  const double scale = symmetric.cwiseAbs().maxCoeff() + 1e-300;
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  solver.computeFromTridiagonal(reduced.diagonal() / scale, reduced.subDiagonal() / scale, Eigen::EigenvaluesOnly);
  values_ = scale * solver.eigenvalues().reverse();
}

// Inverse iteration on the tridiagonal form, kept orthogonal to the vectors before.
Matrix LeadingEigenvectors::vectors(Index count) const {
  const Index size = values_.size();
  const double scale = values_.cwiseAbs().maxCoeff() + 1e-300;
  const Vector beside = size > 1 ? Vector(reflectors_.diagonal(-1) / scale) : Vector();
  Matrix found(size, count);
  for (Index index = 0; index < count; ++index) {
    const Vector diagonal = (reflectors_.diagonal().array() - values_[index]) / scale;
    Vector vector = Vector::NullaryExpr(
        size, [&](Index at) { return std::sin(1.0 + 0.7 * static_cast<double>((at + 1) * (at + 1 + index))); });
    for (int round = 0; round < 3; ++round) {
      vector = solve_tridiagonal(diagonal, beside, vector);
      for (int pass = 0; pass < 2; ++pass)
        vector -= found.leftCols(index) * (found.leftCols(index).transpose() * vector);
      vector.normalize();
    }
    found.col(index) = vector;
  }
  return Eigen::householderSequence(reflectors_, factors_).setLength(size - 1).setShift(1) * found;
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

Vector Cholesky::inverse_diagonal() const {
  // L⁻¹ is triangular too, so each block of its columns needs only the corner below it.
  constexpr Index block = 32;
  Vector diagonal(lower_.rows());
  parallel_for(static_cast<int>(lower_.rows()), block, [&](int begin, int end) {
    const Index rest = lower_.rows() - begin;
    Matrix columns = Matrix::Identity(rest, end - begin);
    lower_.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().solveInPlace(columns);
    diagonal.segment(begin, end - begin) = columns.colwise().squaredNorm();
  });
  return diagonal;
}

double Cholesky::log_determinant() const { return 2 * lower_.diagonal().array().log().sum(); }

}  // namespace spi
