#pragma once

#include <cstdint>

#include "cube/planes.hpp"
#include "optics/unseen.hpp"

// The live method's loops over pixels.
namespace spi {

using Label = std::int32_t;

/// For `count` points, whose first coordinate is raised to `least_first`: the row of `centers` nearest in angle, the
/// squared sine of that angle, and the squared length. Centers are projections of vectors of length 1.
void find_nearest(const Weights& centers, Rows<const float> points, float least_first, int count, Label* labels,
                  float* squared_sines, float* squared_lengths);

/// Writes the Stokes spectra of `count` pixels, each through the matrix of its label, and makes them physical. A
/// matrix is score by [component][padded(bands)], followed by a vector whose first entry gives the least S0.
void expand_labeled(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                    const Completion& completion, CubeSpan stokes);

/// The length of a row of such a matrix.
constexpr int map_row_length(int bands) { return 4 * padded(bands) + padded(1); }

/// Writes the Stokes cube `spectra` × `coefficients`, completed and physical. `spectra` is [component][band] by
/// coefficient.
void expand(const Matrix& spectra, CubeView coefficients, const Completion& completion, CubeSpan stokes);

/// The same in place.
void complete(const Completion& completion, CubeSpan stokes);

}  // namespace spi
