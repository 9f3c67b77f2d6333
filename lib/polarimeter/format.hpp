#pragma once

#include "cube/format.hpp"

namespace spi {

/// The Stokes cube of a polarization camera: one band, or R, G and B.
inline Format polarization_format(const Format& frames, int components, bool color) {
  auto cube = cube_from(frames, Media::stokes, components, color ? 3 : 1);
  if (color) cube.band_names = {"R", "G", "B"};
  return cube;
}

}  // namespace spi
