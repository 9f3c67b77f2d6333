#pragma once

#include "cube/format.hpp"
#include "numeric/matrix.hpp"

namespace spi {

/// What each band adds to linear R, G and B, so that a flat spectrum of 1 is white.
struct ColorWeights {
  Matrix weights;  // 3 by band
  const char* title;
};

/// Through the CIE 1931 observer where the bands cover the visible; as false colour where they do not.
ColorWeights color_weights(const Format& cube);

}  // namespace spi
