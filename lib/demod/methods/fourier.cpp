#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "demod/methods/rivals.hpp"
#include "demod/prior/resolution.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"

namespace spi {

Cube plain_readings(const Problem& problem) {
  const auto cube = problem.readings.cube;
  Cube plain(cube.count, cube.height, cube.width);
  problem.readings.equalizer.apply(cube, plain);
  parallel_each(cube.height, [&](int y) {
    const float* valid = problem.scene.valid.row(0, y);
    int source = static_cast<int>(std::find(valid, valid + cube.width, 1.0F) - valid);
    for (int x = 0; x < cube.width; ++x) {
      if (valid[x] > 0) source = x;
      for (int band = 0; valid[x] == 0 && band < cube.count; ++band)
        plain.row(band, y)[x] = source < cube.width ? plain.row(band, y)[source] : 0;
    }
  });
  return plain;
}

float noise_level(const Problem& problem) {
  return static_cast<float>(problem.scene.spectra.noise.norm() / std::sqrt(problem.rows.rows()));
}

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
  expand(channel_filter(problem.rows, problem.scene.spectra.nm), plain_readings(problem), problem.completion, stokes);
}

}  // namespace spi
