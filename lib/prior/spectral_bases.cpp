#include "prior/spectral_bases.hpp"

#include <numbers>

#include "numeric/kernels.hpp"

namespace spi {

Matrix legendre_dct(const Vector& nm, Index count) {
  constexpr int polynomials = 4;
  const Eigen::ArrayXd at = positions_of(nm);
  Matrix basis(nm.size(), count);
  Index kept = 0;
  for (int order = 0; kept < count && order < 2 * count + polynomials; ++order) {
    // Made orthogonal, powers become Legendre polynomials.
    Vector curve =
        order < polynomials ? Vector(at.pow(order)) : Vector(((at + 1) * (order * std::numbers::pi / 2)).cos());
    for (int pass = 0; pass < 2; ++pass) curve -= basis.leftCols(kept) * (basis.leftCols(kept).transpose() * curve);
    if (curve.norm() > 1e-3) basis.col(kept++) = curve.normalized();
  }
  return basis.leftCols(kept);
}

Matrix stokes_basis(const Matrix& intensity, const Matrix& polarized) {
  const auto bands = intensity.rows();
  Matrix basis = Matrix::Zero(4 * bands, intensity.cols() + 3 * polarized.cols());
  basis.topLeftCorner(bands, intensity.cols()) = intensity;
  for (int component = 1; component < 4; ++component) {
    basis.block(component * bands, intensity.cols() + (component - 1) * polarized.cols(), bands, polarized.cols()) =
        polarized;
  }
  return basis;
}

Matrix readings_of(const Matrix& rows, const Matrix& stokes) {
  Matrix readings = Matrix::Zero(rows.rows(), stokes.cols());
  for (int component = 0; component < 4; ++component)
    readings += rows.col(component).asDiagonal() * stokes.middleRows(component * rows.rows(), rows.rows());
  return readings;
}

}  // namespace spi
