#pragma once

#include "nn/tensor.hpp"

namespace spi {

/// Turns or mirrors the last two axes. Bit 0 mirrors x, bit 1 mirrors y, and bit 2 then swaps them.
inline at::Tensor oriented(at::Tensor planes, int orientation) {
  if ((orientation & 1) != 0) planes = planes.flip(-1);
  if ((orientation & 2) != 0) planes = planes.flip(-2);
  return (orientation & 4) != 0 ? planes.transpose(-1, -2) : planes;
}

/// The orientation that undoes one.
constexpr int undoing(int orientation) { return orientation == 5 ? 6 : orientation == 6 ? 5 : orientation; }

}  // namespace spi
