#pragma once

#include "cube/planes.hpp"
#include "numeric/matrix.hpp"

namespace spi {

/// Planes with a margin on every side, wide enough for the filter's reach. A row's planes lie together.
class PaddedPlanes {
 public:
  static constexpr int margin_x = 16;
  static constexpr int margin_y = 8;

  /// Fills the margins with `outside`, unless the shape is as before.
  void reshape(int count, int height, int width, float outside);

  Rows<float> row(int y) const { return {origin_ + y * row_stride(), plane_stride_}; }
  std::ptrdiff_t row_stride() const { return plane_stride_ * count; }

  int count = 0;
  int height = 0;
  int width = 0;

 private:
  Floats storage_;
  float* origin_ = nullptr;
  std::ptrdiff_t plane_stride_ = 0;
};

/// The variance of a pixel that is dead or outside: it gets no weight.
inline constexpr float no_knowledge = 1e18F;

/// One pass of non-local means, over values whose variance differs from pixel to pixel.
struct NonlocalPass {
  int guides;    // the first planes, by which pixels are compared
  int side;      // of the window, 3 or 5
  int dilation;  // such that it reaches at most 6 pixels
  bool patches;  // compare 3×3 patches instead of single pixels
  float width;   // of the weights' fall, in standard deviations of the distance between like pixels
};

/// Averages the first `out.count` planes of `values`, and writes the variance of those means.
void nonlocal_means(const NonlocalPass& pass, const PaddedPlanes& values, const PaddedPlanes& variance,
                    const PaddedPlanes& out, const PaddedPlanes& out_variance);

}  // namespace spi
