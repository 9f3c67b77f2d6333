#pragma once

#include "cube/planes.hpp"
#include "nn/tensor.hpp"

namespace spi {

/// A Stokes cube as [band][component][y][x], sharing its memory.
inline at::Tensor tensor_of(CubeView stokes, int components) {
  return at::from_blob(const_cast<float*>(stokes.data),
                       {components, stokes.count / components, stokes.height, stokes.width})
      .transpose(0, 1);
}

/// Gives such a tensor an S0 of at least 0, and shrinks a degree of polarization above 1 to just under it, so that
/// rounding leaves it there. S0 and the angles stay. Values must be of about the size of 1.
inline at::Tensor made_physical(const at::Tensor& stokes) {
  constexpr double largest_degree = 1 - 1e-6;
  constexpr double least_square = 1e-20;  // keeps the root's gradient finite
  const auto s0 = stokes.narrow(1, 0, 1).clamp_min(0);
  const auto rest = stokes.narrow(1, 1, stokes.size(1) - 1);
  const auto polarized = (rest.square().sum(1, true) + least_square).sqrt();
  return at::cat({s0, rest * (largest_degree * s0 / polarized).clamp_max(1)}, 1);
}

}  // namespace spi
