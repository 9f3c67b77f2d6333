#pragma once

#include "cube/frame.hpp"
#include "view/color.hpp"

// Rows of numbers into rows of pixels.
namespace spi {

/// From `low` at the map's start to `high` at its end. Where `strength` is given, a pixel dims to black as that falls
/// from `full_strength` to 0.
void map_colors(const float* values, float low, float high, const ColorMap& map, const float* strength,
                float full_strength, Color* out, int length);

/// Linear R, G and B, from 0 to `full_scale`, as sRGB.
void encode_colors(const std::array<const float*, 3>& rgb, float full_scale, Color* out, int length);

/// Writes rows `y` and `y + 1` of a BGRx, RGB or I420 picture; `lower` is ignored below the last row.
void pack_rows(const Color* upper, const Color* lower, int y, Frame& picture);

}  // namespace spi
