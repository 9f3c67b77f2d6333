#pragma once

#include "numeric/matrix.hpp"

namespace spi {

/// The narrowest Gaussian window around a band that holds the channels apart, as its length in `positions`.
/// Polarization that changes faster than this cannot be told from other polarization, or from S0.
double separating_length(const Matrix& rows, const Vector& positions, Index band);

/// The same in the middle of the spectrum.
double separating_length(const Matrix& rows, const Vector& positions);

}  // namespace spi
