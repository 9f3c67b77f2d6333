#pragma once

#include <Eigen/Core>

namespace spi {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Index = Eigen::Index;

/// A small matrix in the layout that the vector kernels read.
using Weights = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Long rows of floats, `stride` apart: typically the same pixels in each plane of a cube.
template <class Float>
struct Rows {
  Float* data;
  std::ptrdiff_t stride;

  Float* operator[](std::ptrdiff_t row) const { return data + row * stride; }
};

/// out = weights × in, over `length` columns. Eigen cannot pick its instruction set at run time; this does.
void mix(const Weights& weights, Rows<const float> in, Rows<float> out, int length);

/// out += factor × left × right, also with the widest vectors. A BLAS would bring threads of its own, and results that
/// depend on their number.
void add_product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right, double factor,
                 Eigen::Ref<Matrix> out);
Matrix product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right);

/// map × covariance × mapᵀ: the covariance of what the map gives.
inline Matrix sandwich(const Matrix& map, const Matrix& covariance) {
  return product(product(map, covariance), map.transpose());
}

/// Adds rows × rowsᵀ, over `length` columns, to the square `moment`.
void add_moment(Rows<const float> rows, int length, Matrix& moment);

}  // namespace spi
