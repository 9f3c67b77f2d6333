#pragma once

#include "cube/planes.hpp"
#include "optics/unseen.hpp"

namespace spi {

/// What a Stokes estimate must obey.
struct Constraints {
  Completion completion = {};
  bool physical = false;  // S0 ≥ 0, and a degree of polarization of at most 1
};

/// Writes the Stokes cube `spectra` × `coefficients`, constrained, in one pass. `spectra` is [component][band] by
/// coefficient.
void expand(const Matrix& spectra, CubeView coefficients, const Constraints& constraints, CubeSpan stokes);

void constrain(const Constraints& constraints, CubeSpan stokes);

}  // namespace spi
