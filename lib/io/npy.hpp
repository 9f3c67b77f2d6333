#pragma once

#include "io/cube_file.hpp"

namespace spi {

/// `bands` is the number of wavelengths that the user gave, or 0. It may settle which axis holds the bands.
CubeFile open_npy(const Path& path, BandAxis axis, std::size_t bands);

/// Writes [band][y][x], or [component][band][y][x].
void write_npy(NewFile& file, const Frame& cube);

}  // namespace spi
