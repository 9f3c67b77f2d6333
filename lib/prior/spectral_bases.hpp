#pragma once

#include "numeric/matrix.hpp"

namespace spi {

/// The paper's sparsity basis along the spectrum, orthonormal and from smooth to rough: four Legendre polynomials, then
/// cosines. It holds fewer than `count` where the bands do.
Matrix legendre_dct(const Vector& nm, Index count);

/// One such basis for each Stokes component: [component][band] by coefficient, S0's first.
Matrix stokes_basis(const Matrix& intensity, const Matrix& polarized);

/// The readings, band by column, of Stokes spectra that are [component][band] by column.
Matrix readings_of(const Matrix& rows, const Matrix& stokes);

}  // namespace spi
