#include <algorithm>
#include <cmath>

#include "demod/methods/rivals.hpp"
#include "numeric/kernels.hpp"
#include "numeric/linear_algebra.hpp"
#include "prior/resolution.hpp"

namespace spi {

// Carriers chirp, and bands need not be even, so the low-pass is a window along the bands instead of one in an FFT.
// Solving each window's normal equations also removes the cross-talk that is left between channels.
Matrix channel_filter(const Matrix& rows, const Vector& nm, std::optional<double> length) {
  const auto bands = rows.rows();
  const Vector at = positions_of(nm);
  const auto rank = 4 - std::ssize(unseen_directions(rows));
  Matrix filter(4 * bands, bands);
  for (Index band = 0; band < bands; ++band) {
    // Three times the least length was the best balance of noise against resolution.
    const Vector window = rbf_kernel(at, at.segment(band, 1), length ? *length : 3 * separating_length(rows, at, band));
    const Matrix weighted = rows.transpose() * window.asDiagonal();
    const auto [values, vectors] = eigen_decomposition(weighted * rows);
    const Matrix seen = vectors.leftCols(rank);
    const Matrix local =
        seen * values.head(rank).cwiseMax(1e-9 * values[0]).cwiseInverse().asDiagonal() * seen.transpose() * weighted;
    for (int component = 0; component < 4; ++component) filter.row(component * bands + band) = local.row(component);
  }
  return filter;
}

void solve_fourier(const Problem& problem, CubeSpan stokes) {
  expand(channel_filter(problem.rows, problem.nm), plain_readings(problem), problem.completion, stokes);
}

}  // namespace spi
