#pragma once

#include <random>
#include <vector>

#include "dipsp/task.hpp"
#include "nn/tensor.hpp"

namespace spi {

/// A square of the picture, in one of its eight orientations. Beyond the edges the picture is mirrored.
struct Crop {
  int x;
  int y;
  int orientation = 0;
};

/// Some crops: tensors of [crop][y][x][channel].
struct Batch {
  at::Tensor scores;    // that the network is shown
  at::Tensor denoised;  // the same, denoised
  at::Tensor target;    // scores whose noise is independent of those
  at::Tensor weight;    // 0 where a pixel must not count
};

/// The data of a fit. A network that is shown the measurement and judged on it would learn to copy the noise. So it is
/// shown z + a n and judged on z − n / a, with fresh noise n: their noises are independent (Pang et al.'s recorrupted
/// pairs). Each crop comes with n and with −n, which cancels most of the variance that this adds.
class Samples {
 public:
  Samples(const FitTask& task, int channels, int seed, at::Device device);

  /// Replaces the oldest draw of noise.
  void redraw();

  Batch training_batch();

  /// The blocks that training never sees as targets.
  const std::vector<Batch>& holdout_batches() const { return holdout_; }

  /// The measurement as it is.
  Batch plain(const std::vector<Crop>& crops, int side) const;

  /// Each crop's pixels, as indices into the picture.
  at::Tensor pixels_of(const std::vector<Crop>& crops, int side) const;

  /// What the network is fed: [crop][channel][y][x], channels last.
  at::Tensor features(const Batch& batch, at::ScalarType type) const;
  static int feature_count(int channels);

  int height() const { return task_.scores.height; }
  int width() const { return task_.scores.width; }

 private:
  at::Tensor by_pixel(CubeView planes) const;
  at::Tensor draw();
  Batch paired(const at::Tensor& draw, const std::vector<Crop>& crops, int side, const at::Tensor& weights) const;
  void choose_holdout();

  const FitTask& task_;
  int channels_;
  at::Device device_;
  std::mt19937 random_;
  at::Generator noise_source_;
  at::Tensor scores_;  // [pixel][channel]
  at::Tensor denoised_;
  at::Tensor valid_;
  at::Tensor training_weights_;
  std::vector<Crop> holdout_blocks_;
  std::vector<at::Tensor> draws_;  // [pixel][noise, denoised with it, denoised against it][channel]
  std::vector<Batch> holdout_;
  std::size_t oldest_ = 0;
  at::Tensor chroma_mean_;
  at::Tensor chroma_gain_;
};

}  // namespace spi
