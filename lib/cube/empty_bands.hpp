#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "cube/planes.hpp"

namespace spi {

/// The bands that hold only NaN or only zeros, as vendors mark bad ones; none if most do.
inline std::vector<bool> empty_bands(CubeView cube) {
  std::vector<bool> empty(cube.count);
  for (int band = 0; band < cube.count; ++band) {
    empty[band] = std::none_of(cube.plane(band), cube.plane(band + 1),
                               [](float value) { return std::isfinite(value) && value != 0; });
  }
  if (2 * std::count(empty.begin(), empty.end(), true) > cube.count) empty.assign(cube.count, false);
  return empty;
}

}  // namespace spi
