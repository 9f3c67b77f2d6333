#pragma once

#include <array>

#include "io/files.hpp"
#include "io/playlist.hpp"

namespace spi {

inline constexpr std::array<std::string_view, 9> image_extensions{".png", ".tif", ".tiff", ".pgm", ".ppm",
                                                                  ".pnm", ".bmp", ".jpg",  ".jpeg"};

/// A picture at its full bit depth: gray, RGB, or RGBA with 16 bits.
PendingFrame open_image(const Path& path);

}  // namespace spi
