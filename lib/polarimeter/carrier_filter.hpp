#pragma once

#include <array>

#include "base/memory.hpp"
#include "numeric/matrix.hpp"

namespace spi {

/// A mosaic is a smooth picture plus three carriers, which alternate along x, along y and along both. This picks the
/// carriers out with separable filters, and gives three weighted sums of them and of the pixel itself.
struct CarrierFilter {
  using Taps = std::array<float, 4>;    // from the centre outward
  using Period = std::array<float, 4>;  // by x modulo 4

  int radius = 1;    // in taps: 1 to 3
  int dilation = 1;  // pixels from one tap to the next: 1 or 2
  std::array<Taps, 3> across{};
  std::array<Taps, 3> down{};

  /// By y modulo 4, output, and source: the three carriers as they lie in the mosaic, then the pixel.
  alignas(16) std::array<std::array<std::array<Period, 4>, 3>, 4> weights{};

  int reach() const { return radius * dilation; }
};

/// Filters row `y`. `rows[i]` is row y + (i − radius) × dilation, readable for 32 floats beyond each end. `poison`, if
/// given, is added to the last two outputs. `scratch` has three rows with the same margins. Meanwhile it fetches any
/// `upcoming` packed maps.
void filter_row(const CarrierFilter& filter, const float* const* rows, int y, int length, const float* poison,
                Rows<float> scratch, const std::array<float*, 3>& out, bool past_cache,
                const std::array<Upcoming, 2>& upcoming = {});

/// NaN within `reach` pixels of a value of `limit` or more in any of `rows`, and 0 elsewhere.
void poison_row(const float* const* rows, int count, int reach, float limit, int length, float* scratch, float* out);

}  // namespace spi
