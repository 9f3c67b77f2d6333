#pragma once

#include <array>

#include "io/files.hpp"
#include "io/playlist.hpp"

namespace spi {

inline constexpr std::array<std::string_view, 9> image_extensions{".png", ".tif", ".tiff", ".pgm", ".ppm",
                                                                  ".pnm", ".bmp", ".jpg",  ".jpeg"};

/// A picture at its full bit depth: gray, RGB, or RGBA with 16 bits.
PendingFrame open_image(const Path& path);

/// Writes GRAY8 or GRAY16_LE, with the notes in a text chunk from which `open_image` restores them.
void write_png(const Path& path, const Frame& picture, bool overwrite);

}  // namespace spi
