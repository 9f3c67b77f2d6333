#pragma once

#include "demod/methods/problem.hpp"

namespace spi {

/// The live method smooths color as if it were flat. With the polarization known, this gives S0 back the texture that
/// the readings still hold, and takes out the noise that it kept. Each pixel's state stays as it is.
void refine_texture(const Problem& problem, CubeSpan stokes);

}  // namespace spi
