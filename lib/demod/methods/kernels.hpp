#pragma once

#include "cube/planes.hpp"
#include "demod/methods/nearest.hpp"
#include "optics/unseen.hpp"

// The live method's loops over pixels.
namespace spi {

/// Writes the Stokes spectra of `count` pixels, each through the matrix of its label, and makes them physical. A
/// matrix is score by [component][padded(bands)], followed by a vector whose first entry gives the least S0.
void expand_labeled(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                    const Completion& completion, CubeSpan stokes);

/// The length of a row of such a matrix.
constexpr int map_row_length(int bands) { return 4 * padded(bands) + padded(1); }

inline constexpr int blends_at_once = 8;

/// Writes up to that many planes through matrices that are score by `blends_at_once`, and leaves the values as they
/// are.
void blend_labeled(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                   CubeSpan out);

/// Writes the Stokes cube `spectra` × `coefficients`, completed and physical. `spectra` is [component][band] by
/// coefficient.
void expand(const Matrix& spectra, CubeView coefficients, const Completion& completion, CubeSpan stokes);

/// The same in place.
void complete(const Completion& completion, CubeSpan stokes);

}  // namespace spi
