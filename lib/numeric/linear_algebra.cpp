#include "numeric/linear_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"

// LAPACK has no C header on both stacks. The last two arguments are the lengths of Fortran's strings.
extern "C" void dstevr_(const char* job, const char* range, const int* size, double* diagonal, double* beside,
                        const double* lowest, const double* highest, const int* first, const int* last,
                        const double* tolerance, int* found, double* values, double* vectors, const int* stride,
                        int* support, double* work, const int* work_size, int* integer_work,
                        const int* integer_work_size, int* status, std::size_t, std::size_t);

namespace spi {
namespace {

// Triangular work goes by blocks of this side, so that nearly all of it is in `add_product`.
constexpr Index triangle_side = 8;

[[noreturn]] void fail(std::string_view operation) {
  throw Error(Fault::stream, operation,
              " failed, so these data give no result. Look in them for fill values or infinities, and mark those as "
              "NaN.");
}

/// Replaces `right` by lower⁻¹ right.
void substitute(const Eigen::Ref<const Matrix>& lower, Matrix& right) {
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows;
  for (Index first = 0; right.size() > 0 && first < lower.rows(); first += triangle_side) {
    auto block = right.middleRows(first, std::min(triangle_side, lower.rows() - first));
    add_product(lower.block(first, 0, block.rows(), first), right.topRows(first), -1, block);
    rows = block;
    for (Index at = 0; at < rows.rows(); ++at) {
      for (Index before = 0; before < at; ++before)
        rows.row(at) -= lower(first + at, first + before) * rows.row(before);
      rows.row(at) *= 1 / lower(first + at, first + at);
    }
    block = rows;
  }
}

/// The eigenvectors of the `count` largest eigenvalues of a symmetric tridiagonal matrix, the largest first.
Matrix tridiagonal_eigenvectors(Vector diagonal, Vector beside, int count) {
  const int size = static_cast<int>(diagonal.size());
  const int first = size - count + 1;
  const int work_size = 20 * size;  // as LAPACK's manual asks
  const int integer_work_size = 10 * size;
  const double unused = 0;
  beside.conservativeResize(size);
  Vector values(size);
  Vector work(work_size);
  Eigen::VectorXi integer_work(integer_work_size);
  Eigen::VectorXi support(2 * size);
  Matrix vectors(size, count);
  int found = 0;
  int status = 0;
  dstevr_("V", "I", &size, diagonal.data(), beside.data(), &unused, &unused, &first, &size, &unused, &found,
          values.data(), vectors.data(), &size, support.data(), work.data(), &work_size, integer_work.data(),
          &integer_work_size, &status, 1, 1);
  if (status != 0 || found != count) fail("An eigendecomposition");
  return vectors.rowwise().reverse();
}

}  // namespace

EigenDecomposition eigen_decomposition(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

// These are the steps of LAPACK's dsyevr. Called whole, it would reduce the matrix twice: once for the values that tell
// how many vectors are wanted, and once for those.
LeadingEigenvectors::LeadingEigenvectors(const Matrix& symmetric) {
  // LAPACK ends the process on some arguments that are not finite.
  if (!symmetric.allFinite()) fail("An eigendecomposition");
  const Eigen::Tridiagonalization<Matrix> reduced(symmetric);
  reflectors_ = reduced.packedMatrix();
  factors_ = reduced.householderCoefficients();
  // The solvers' tests for convergence assume entries near 1.
  const double scale = symmetric.cwiseAbs().maxCoeff() + std::numeric_limits<double>::min();
  diagonal_ = reduced.diagonal() / scale;
  beside_ = reduced.subDiagonal() / scale;
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  solver.computeFromTridiagonal(diagonal_, beside_, Eigen::EigenvaluesOnly);
  values_ = scale * solver.eigenvalues().reverse();
}

Matrix LeadingEigenvectors::vectors(Index count) const {
  return Eigen::householderSequence(reflectors_, factors_).setLength(values_.size() - 1).setShift(1) *
         tridiagonal_eigenvectors(diagonal_, beside_, static_cast<int>(count));
}

Cholesky::Cholesky(Matrix positive) {
  if (!factorize(std::move(positive))) fail("A Cholesky factorization");
}

std::optional<Cholesky> Cholesky::if_definite(Matrix symmetric) {
  Cholesky factor;
  if (!factor.factorize(std::move(symmetric))) return std::nullopt;
  return factor;
}

bool Cholesky::factorize(Matrix symmetric) {
  // Rounding can leave a kernel matrix just short of definite.
  constexpr double jitter = 1e-13;
  lower_ = std::move(symmetric);
  lower_.diagonal() *= 1 + jitter;
  const Index size = lower_.rows();
  for (Index first = 0; first < size; first += triangle_side) {
    auto panel = lower_.block(first, first, size - first, std::min(triangle_side, size - first));
    const auto done = lower_.bottomLeftCorner(panel.rows(), first);
    add_product(done, done.topRows(panel.cols()).transpose(), -1, panel);
    for (Index at = 0; at < panel.cols(); ++at) {
      auto column = panel.col(at).tail(panel.rows() - at);
      for (Index before = 0; before < at; ++before) column -= panel(at, before) * panel.col(before).tail(column.size());
      if (!(column[0] > 0 && std::isfinite(column[0]))) return false;
      column *= 1 / std::sqrt(column[0]);
    }
  }
  return true;
}

Matrix Cholesky::whiten(Matrix right) const {
  substitute(lower_, right);
  return right;
}

Matrix Cholesky::solve(Matrix right) const {
  // With its rows and columns in reverse, the transpose is a lower triangle too.
  right = whiten(std::move(right)).colwise().reverse();
  substitute(lower_.transpose().reverse(), right);
  return right.colwise().reverse();
}

Vector Cholesky::solve_vector(Vector right) const {
  const Index size = right.size();
  for (Index at = 0; at < size; ++at) {
    right[at] /= lower_(at, at);
    right.tail(size - at - 1) -= right[at] * lower_.col(at).tail(size - at - 1);
  }
  for (Index at = size - 1; at >= 0; --at)
    right[at] = (right[at] - lower_.col(at).tail(size - at - 1).dot(right.tail(size - at - 1))) / lower_(at, at);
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
    substitute(lower_.bottomRightCorner(rest, rest), columns);
    diagonal.segment(begin, end - begin) = columns.colwise().squaredNorm();
  });
  return diagonal;
}

double Cholesky::log_determinant() const { return 2 * lower_.diagonal().array().log().sum(); }

}  // namespace spi
