#pragma once

#include "cube/planes.hpp"
#include "optics/unseen.hpp"

namespace spi {

/// Writes the Stokes cube `spectra` × `coefficients`, completed, in one pass. `spectra` is [component][band] by
/// coefficient.
void expand(const Matrix& spectra, CubeView coefficients, const Completion& completion, CubeSpan stokes);

void complete(const Completion& completion, CubeSpan stokes);

}  // namespace spi
