#pragma once

#include <array>
#include <cstdint>

#include "optics/quantity.hpp"

namespace spi {

/// 0xFFRRGGBB, which is BGRx in memory.
using Color = std::uint32_t;

/// Magenta, which is more vivid than anything in the colour maps.
inline constexpr Color unknown_color = 0xFFFF00FF;

using ColorMap = std::array<Color, 256>;

/// Even steps in Oklab: gray for intensity, rising for degrees, diverging for signed values, cyclic for angles.
const ColorMap& color_map(Measure measure);

}  // namespace spi
