#pragma once

#include "scatter/tsmpn/networks.hpp"

// Despeckling without a rig: each plane is cleaned alone, guided by the mean of all, so spectra are not smoothed.
namespace spi {

/// The contrast of the noise that grows in proportion to the light. Read noise and shot noise count for little.
double speckle_contrast(const at::Tensor& planes);

/// `planes`, their `guide` and the speckle's `contrast` are [batch][1][y][x], or broadcast to that.
at::Tensor despeckled_planes(Layers& layers, const MtrdsShape& shape, const at::Tensor& planes, const at::Tensor& guide,
                             const at::Tensor& contrast);

}  // namespace spi
