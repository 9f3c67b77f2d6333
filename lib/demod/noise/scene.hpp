#pragma once

#include "demod/noise/denoiser.hpp"
#include "demod/noise/subspace.hpp"

namespace spi {

/// A frame in the few dimensions that stand above its noise, denoised.
class Scene {
 public:
  /// Keeps the last frame's subspace if that suits this one, unless `afresh`. True if it has found a new one.
  bool analyze(const Readings& readings, bool afresh);

  bool valid(std::ptrdiff_t pixel) const { return variance.data[pixel] < no_knowledge; }

  /// The square of what the subspace misses around a pixel, relative to its readings.
  float excess(int x, int y) const;
  bool has_strays() const { return residuals_.strays > 0; }

  Subspace subspace;
  Cube variance;  // of each pixel's scores before denoising; `no_knowledge` where a reading is no measurement
  Cube denoised;
  Cube denoised_variance;

 private:
  bool needs_renewal();
  void project(const Readings& readings);

  Bins bins_;
  Residuals residuals_;
  int calm_frames_left_ = 0;
  Cube scores_;
  Denoiser denoiser_;
};

}  // namespace spi
