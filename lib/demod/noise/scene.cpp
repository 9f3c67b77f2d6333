#include "demod/noise/scene.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/clustering.hpp"
#include "numeric/linear_algebra.hpp"

namespace spi {

void Scene::analyze(const Readings& readings, const Vector& nm, const Subspace& within) {
  const auto cube = readings.cube;
  subspace = within;
  const auto count = static_cast<int>(subspace.basis.cols());
  valid.reshape(1, cube.height, cube.width);
  scores.reshape(count, cube.height, cube.width);
  denoised.reshape(count, cube.height, cube.width);
  project(readings, subspace, scores, valid);
  if (subspace.noise_known) {
    denoiser_.denoise(scores, valid, 1, denoised);
  } else {
    std::copy_n(scores.data, scores.size(), denoised.data);
  }

  const auto [values, vectors] = eigen_decomposition(
      second_moment(denoised, valid, subspace.pixels > 40000 ? std::min(5, ceil_div(cube.height, 32)) : 1));
  spectra.nm = nm;
  spectra.noise = subspace.noise;
  spectra.factor = subspace.basis * vectors * values.cwiseMax(0).cwiseSqrt().asDiagonal();
  // No optics match their model to better than a few parts in a thousand.
  spectra.floor = subspace.basis_noise() + 6e-6 * spectra.factor.squaredNorm() / cube.count;
}

Clusters Scene::clusters(int most) const {
  constexpr double sample_size = 20000;
  std::vector<std::ptrdiff_t> sample;
  const double step =
      std::max(1.0, subspace.pixels / sample_size + 0.137);  // no whole number, so that it shuns no columns
  for (std::ptrdiff_t index = 0, at = 0; at < valid.area();
       at = static_cast<std::ptrdiff_t>(step * static_cast<double>(++index))) {
    if (valid.data[at] > 0) sample.push_back(at);
  }
  if (sample.empty()) return {};
  Weights points(sample.size(), denoised.count);
  for (int plane = 0; plane < denoised.count; ++plane) {
    for (Index point = 0; point < points.rows(); ++point) points(point, plane) = denoised.plane(plane)[sample[point]];
  }
  constexpr int rounds = 7;  // the clusters need only be typical, not the best
  const auto [centers, sizes] = k_means(points, most, rounds);
  return {centers, sizes * step};
}

}  // namespace spi
