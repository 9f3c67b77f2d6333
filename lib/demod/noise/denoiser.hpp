#pragma once

#include "demod/noise/nonlocal_means.hpp"

namespace spi {

/// Denoises a cube's scores: brightness first, and then chroma, which is far flatter than the scores are. It keeps its
/// buffers from one frame to the next.
class Denoiser {
 public:
  /// `variance` is that of each pixel's scores: `no_knowledge` at dead pixels, which stay 0. Pixels are compared by the
  /// first `guides` scores.
  void denoise(CubeView scores, CubeView variance, int guides, CubeSpan out, CubeSpan out_variance);

 private:
  void find_brightness(CubeView scores, CubeView variance, int guides);
  void smooth_chroma(CubeView scores, CubeView variance, int guides);

  void restore(CubeView scores, CubeView variance, CubeSpan out, CubeSpan out_variance) const;

  PaddedPlanes brightness_;

  PaddedPlanes values_[2];
  PaddedPlanes variances_[2];
};

}  // namespace spi
