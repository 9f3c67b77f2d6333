#pragma once

#include <array>
#include <cstdint>

#include "base/matrix.hpp"
#include "view/quantity.hpp"

namespace spi {

/// 0xFFRRGGBB, which is BGRx in memory.
using Color = std::uint32_t;

/// Magenta, which is more vivid than anything in the colour maps.
inline constexpr Color unknown_color = 0xFFFF00FF;

using ColorMap = std::array<Color, 256>;

/// Even steps in Oklab: gray for intensity, rising for degrees, diverging for signed values, cyclic for angles.
const ColorMap& color_map(Measure measure);

/// What each band adds to linear R, G and B, so that a flat spectrum of 1 is white.
struct ColorWeights {
  Matrix weights;  // 3 by band
  const char* title;
};

/// Through the CIE 1931 observer where the bands cover the visible; as false colour where they do not.
ColorWeights color_weights(const Format& cube);

}  // namespace spi
