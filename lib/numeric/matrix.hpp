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

/// Adds rows × rowsᵀ, over `length` columns, to the square `moment`.
void add_moment(Rows<const float> rows, int length, Matrix& moment);

}  // namespace spi
