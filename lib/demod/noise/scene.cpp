#include "demod/noise/scene.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"

namespace spi {

namespace {

// Moving edges bring a few new strays in every frame. Renewing costs more than a frame does, so after one renewal for
// faint strays, later ones wait, and meanwhile widen the error bars.
constexpr int frames_between_strays = 16;
constexpr float faint_stray = 0.05F;  // radians

}  // namespace

bool Scene::needs_renewal() {
  calm_frames_left_ = std::max(calm_frames_left_ - 1, 0);
  if (!subspace.suits(residuals_)) return true;
  if (residuals_.strays <= 2 * subspace.own.strays) return false;
  if (calm_frames_left_ > 0) return residuals_.excess.maxCoeff() > square(faint_stray);
  calm_frames_left_ = frames_between_strays;
  return true;
}

bool Scene::analyze(const Readings& readings, bool afresh) {
  const auto cube = readings.cube;
  bins_.fill(readings);
  if (!afresh) residuals_ = subspace.residuals_of(bins_);
  const bool renewed = afresh || needs_renewal();
  if (renewed) {
    subspace = Subspace(readings, bins_);
    residuals_ = subspace.own;
  }
  const auto count = static_cast<int>(subspace.basis.cols());
  for (auto* planes : {&scores_, &denoised}) planes->reshape(count, cube.height, cube.width);
  for (auto* plane : {&variance, &denoised_variance}) plane->reshape(1, cube.height, cube.width);
  project(readings);
  if (subspace.noise_known) {
    denoiser_.denoise(scores_, variance, subspace.guides, denoised, denoised_variance);
  } else {
    std::copy_n(scores_.data, scores_.size(), denoised.data);
    std::copy_n(variance.data, variance.size(), denoised_variance.data);
  }
  return renewed;
}

void Scene::project(const Readings& readings) {
  const auto cube = readings.cube;
  const Weights projection = subspace.projection().cast<float>();
  const float lowest = lowest_reading / bins_.gain;
  const float largest = std::min(largest_reading / bins_.gain, std::numeric_limits<float>::max());
  constexpr int rows_at_once = 8;
  parallel_for(cube.height, rows_at_once, [&](int begin, int end) {
    Weights folded(projection.rows(), projection.cols());
    const Cube row(cube.count, 1, padded(cube.width));
    for (int y = begin; y < end; ++y) {
      // Copying whole rows lets the processor prefetch, which it cannot do across a hundred planes.
      for (int band = 0; band < cube.count; ++band) std::copy_n(cube.row(band, y), cube.width, row.plane(band));
      clear_invalid({row.data, row.width}, cube.count, cube.width, lowest, largest, variance.row(0, y));
      readings.equalizer.for_parts(y, cube.width, [&](int x_begin, int x_end, const Weights* matrix) {
        if (matrix) mix(projection, {matrix->data(), cube.count}, {folded.data(), cube.count}, cube.count);
        mix(matrix ? folded : projection, {row.data + x_begin, row.width},
            {scores_.row(0, y) + x_begin, scores_.area()}, x_end - x_begin);
      });
      auto own = Eigen::ArrayXf::Map(variance.row(0, y), cube.width);
      own = subspace.own.curve.at(Eigen::ArrayXf::Map(scores_.row(0, y), cube.width).max(0)) + (1 - own) * no_knowledge;
    }
  });
}

float Scene::excess(int x, int y) const {
  const auto& bins = residuals_.excess;
  return bins(std::min<Index>(y / bins_.side_y, bins.rows() - 1), std::min<Index>(x / bins_.side_x, bins.cols() - 1));
}

}  // namespace spi
