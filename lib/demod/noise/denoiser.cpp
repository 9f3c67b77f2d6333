#include "demod/noise/denoiser.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spi {
namespace {

using Row = Eigen::Map<Eigen::ArrayXf>;
using ConstRow = Eigen::Map<const Eigen::ArrayXf>;

constexpr int rows_at_once = 16;

/// The mean square of each plane's `row_of(plane, y)`, over the valid pixels of a sample of the rows.
template <class RowOf>
Vector mean_squares(int planes, CubeView valid, const RowOf& row_of) {
  const int step = valid.area() > 40000 ? std::min(7, ceil_div(valid.height, 16)) : 1;
  double pixels = 0;
  for (int y = 0; y < valid.height; y += step) pixels += ConstRow(valid.row(0, y), valid.width).sum();
  Vector sums = Vector::Zero(planes);
  parallel_each(planes, [&](int plane) {
    for (int y = 0; y < valid.height; y += step) sums[plane] += row_of(plane, y).square().sum();
  });
  return sums / std::max(pixels, 1.0);
}

}  // namespace

void Denoiser::denoise(CubeView scores, CubeView valid, float noise, CubeSpan out) {
  brightness_.reshape(1, scores.height, scores.width, 0);
  for (auto& planes : values_) planes.reshape(scores.count, scores.height, scores.width, 0);
  for (auto& planes : variances_) planes.reshape(1, scores.height, scores.width, no_knowledge);

  const Vector power = mean_squares(
      scores.count, valid, [&](int plane, int y) { return ConstRow(scores.row(plane, y), scores.width) / noise; });
  const auto above = [&](double signal_to_noise) {
    return std::max(1, static_cast<int>((power.array() > 1 + signal_to_noise).count()));
  };
  find_brightness(scores, valid, noise, above(3));
  smooth_chroma(scores, valid, noise, above(1));
  restore(scores, valid, noise, out);
}

void Denoiser::find_brightness(CubeView scores, CubeView valid, float noise, int guides) {
  const int width = scores.width;
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int plane = 0; plane < guides; ++plane) std::copy_n(scores.row(plane, y), width, values_[0].row(y)[plane]);
      Row(variances_[0].row(y).data, width) = noise * noise + no_knowledge * (1 - ConstRow(valid.row(0, y), width));
    }
  });
  nonlocal_means({guides, 1, true, 0.75F}, values_[0], variances_[0], brightness_, variances_[1]);
}

void Denoiser::smooth_chroma(CubeView scores, CubeView valid, float noise, int guides) {
  const int width = scores.width;
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    Eigen::ArrayXf dimness(width);
    for (int y = begin; y < end; ++y) {
      Row brightness(brightness_.row(y).data, width);
      brightness = brightness.max(noise);
      dimness = brightness.inverse();
      for (int plane = 0; plane < scores.count; ++plane)
        Row(values_[0].row(y)[plane], width) = ConstRow(scores.row(plane, y), width) * dimness;
      Row(variances_[0].row(y).data, width) =
          (noise * dimness).square().max(1e-16F) + no_knowledge * (1 - ConstRow(valid.row(0, y), width));
    }
  });
  nonlocal_means({guides, 1, true, 1}, values_[0], variances_[0], values_[1], variances_[1]);
  nonlocal_means({guides, 3, false, 3}, values_[1], variances_[1], values_[0], variances_[0]);
}

void Denoiser::restore(CubeView scores, CubeView valid, float noise, CubeSpan out) const {
  const int width = scores.width;
  const auto smooth = [&](int plane, int y) {
    return ConstRow(values_[0].row(y)[plane], width) * ConstRow(brightness_.row(y).data, width);
  };
  // Where smoothing took more than the noise, that share of it was signal.
  const Vector taken = mean_squares(scores.count, valid, [&](int plane, int y) {
    return (ConstRow(scores.row(plane, y), width) - smooth(plane, y)) / noise;
  });
  parallel_for(scores.height, rows_at_once, [&](int begin, int end) {
    for (int plane = 0; plane < scores.count; ++plane) {
      const auto kept = static_cast<float>(1 / std::max(taken[plane], 1.0));
      for (int y = begin; y < end; ++y)
        Row(out.row(plane, y), width) = kept * smooth(plane, y) + (1 - kept) * ConstRow(scores.row(plane, y), width);
    }
  });
}

Matrix second_moment(CubeView scores, CubeView valid, int row_step) {
  Matrix sum = Matrix::Zero(scores.count, scores.count);
  double pixels = 0;
  for (int y = 0; y < scores.height; y += row_step) {
    add_moment({scores.row(0, y), scores.area()}, scores.width, sum);
    pixels += ConstRow(valid.row(0, y), valid.width).sum();
  }
  return sum / std::max(pixels, 1.0);
}

}  // namespace spi
