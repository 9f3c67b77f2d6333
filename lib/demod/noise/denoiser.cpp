// A. Buades, B. Coll and J.-M. Morel, "A non-local algorithm for image denoising", Proc. CVPR 2, 60 (2005).
#include "demod/noise/denoiser.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spi {
namespace {

using Row = Eigen::Map<Eigen::ArrayXf>;
using ConstRow = Eigen::Map<const Eigen::ArrayXf>;

constexpr int rows_at_once = 16;

// The widths of the first two passes' weights. Brightness keeps its texture.
constexpr float brightness_width = 0.75F;
constexpr float near_width = 1;

/// The last pass sees little noise, so its weights are wide, and it reaches far.
struct FarPass {
  NonlocalPass pass;
  float overlap;  // of the near pass's means, which it takes for independent
};

FarPass far_pass(int scores, int guides) {
  // So many stand above the noise only if that is weak, and then a third of the neighbors do nearly as well.
  constexpr int many_scores = 20;
  if (scores > many_scores) return {{.guides = guides, .side = 3, .dilation = 4, .patches = false, .width = 5}, 1.2F};
  return {{.guides = guides, .side = 5, .dilation = 3, .patches = false, .width = 3}, 2.5F};
}

/// The mean square of each plane's `row_of(plane, y)` relative to the noise, over a sample of the rows.
template <class RowOf>
Vector powers_over_noise(int planes, CubeView variance, const RowOf& row_of) {
  constexpr int enough_pixels = 40000;
  constexpr int widest_step = 7;
  constexpr float largest_power = 100;  // of one pixel, so that no wild one decides
  const int step = variance.area() > enough_pixels ? std::min(widest_step, ceil_div(variance.height, rows_at_once)) : 1;
  const auto variances = [&](int y) { return ConstRow(variance.row(0, y), variance.width); };
  double pixels = 0;
  for (int y = 0; y < variance.height; y += step) pixels += static_cast<double>((variances(y) < no_knowledge).count());
  Vector sums = Vector::Zero(planes);
  parallel_each(planes, [&](int plane) {
    for (int y = 0; y < variance.height; y += step)
      sums[plane] += (row_of(plane, y).square() / variances(y)).min(largest_power).sum();
  });
  return sums / std::max(pixels, 1.0);
}

}  // namespace

void Denoiser::denoise(CubeView scores, CubeView variance, int guides, CubeSpan out, CubeSpan out_variance) {
  brightness_.reshape(1, scores.height, scores.width, 0);
  for (auto& planes : values_) planes.reshape(scores.count, scores.height, scores.width, 0);
  for (auto& planes : variances_) planes.reshape(1, scores.height, scores.width, no_knowledge);

  constexpr double strong = 4;  // a score with less power blurs more texture than it tells apart
  const Vector power = powers_over_noise(
      guides, variance, [&](int plane, int y) { return ConstRow(scores.row(plane, y), scores.width); });
  find_brightness(scores, variance, std::max(1, static_cast<int>((power.array() > strong).count())));
  smooth_chroma(scores, variance, guides);

  restore(scores, variance, out, out_variance);
}

void Denoiser::find_brightness(CubeView scores, CubeView variance, int guides) {
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int plane = 0; plane < guides; ++plane)
        std::copy_n(scores.row(plane, y), scores.width, values_[0].row(y)[plane]);
      std::copy_n(variance.row(0, y), scores.width, variances_[0].row(y).data);
    }
  });
  nonlocal_means({guides, 5, 1, true, brightness_width}, values_[0], variances_[0], brightness_, variances_[1]);
}

void Denoiser::smooth_chroma(CubeView scores, CubeView variance, int guides) {
  constexpr float least_variance = 1e-16F;  // so that its reciprocal's square is finite
  const int width = scores.width;
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    Eigen::ArrayXf dimness(width);
    for (int y = begin; y < end; ++y) {
      Row brightness(brightness_.row(y).data, width);
      brightness = brightness.max(1);
      dimness = brightness.inverse();
      for (int plane = 0; plane < scores.count; ++plane)
        Row(values_[0].row(y)[plane], width) = ConstRow(scores.row(plane, y), width) * dimness;
      const ConstRow own(variance.row(0, y), width);
      Row(variances_[0].row(y).data, width) =
          (own < no_knowledge).select((own * dimness.square()).max(least_variance), no_knowledge);
    }
  });
  nonlocal_means({guides, 5, 1, true, near_width}, values_[0], variances_[0], values_[1], variances_[1]);
  nonlocal_means(far_pass(scores.count, guides).pass, values_[1], variances_[1], values_[0], variances_[0]);
}

void Denoiser::restore(CubeView scores, CubeView variance, CubeSpan out, CubeSpan out_variance) const {
  const int width = scores.width;
  const auto brightness = [&](int y) { return ConstRow(brightness_.row(y).data, width); };
  const auto smooth = [&](int plane, int y) { return ConstRow(values_[0].row(y)[plane], width) * brightness(y); };
  // Where smoothing took more than the noise, that share of it was signal.
  const Vector taken = powers_over_noise(scores.count, variance, [&](int plane, int y) {
    return ConstRow(scores.row(plane, y), width) - smooth(plane, y);
  });
  const Eigen::ArrayXf kept = taken.array().max(1).inverse().cast<float>();
  const float returned = (1 - kept).square().mean();
  const float overlap = far_pass(scores.count, 0).overlap;
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int plane = 0; plane < scores.count; ++plane) {
        Row(out.row(plane, y), width) =
            kept[plane] * smooth(plane, y) + (1 - kept[plane]) * ConstRow(scores.row(plane, y), width);
      }
      const ConstRow own(variance.row(0, y), width);
      Row(out_variance.row(0, y), width) =
          own.min(overlap * ConstRow(variances_[0].row(y).data, width) * brightness(y).square() + returned * own);
    }
  });
}

}  // namespace spi
