#pragma once

#include "io/cube_file.hpp"

namespace spi {

/// `path` is the header or the data file.
CubeFile open_envi(const Path& path);

/// The header for float32 BSQ data.
std::string envi_header(const Format& format, const Stamp& stamp);

}  // namespace spi
