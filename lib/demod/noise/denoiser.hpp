#pragma once

#include "demod/noise/nonlocal_means.hpp"

namespace spi {

/// Denoises a cube's scores: brightness first, and then chroma, which is far flatter than the scores are. It keeps its
/// buffers from one frame to the next.
class Denoiser {
 public:
  /// `scores` have noise of standard deviation `noise`; `valid` is 0 at dead pixels, which stay 0.
  void denoise(CubeView scores, CubeView valid, float noise, CubeSpan out);

 private:
  void find_brightness(CubeView scores, CubeView valid, float noise, int guides);
  void smooth_chroma(CubeView scores, CubeView valid, float noise, int guides);
  void restore(CubeView scores, CubeView valid, float noise, CubeSpan out) const;

  PaddedPlanes brightness_;
  PaddedPlanes values_[2];
  PaddedPlanes variances_[2];
};

/// The mean of scores × scoresᵀ over the valid pixels of every `row_step`-th row. Dead pixels must be 0.
Matrix second_moment(CubeView scores, CubeView valid, int row_step);

}  // namespace spi
