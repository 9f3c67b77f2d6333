#pragma once

#include <array>

#include "io/files.hpp"
#include "io/playlist.hpp"

namespace spi {

inline constexpr std::array<std::string_view, 9> image_extensions{".png", ".tif", ".tiff", ".pgm", ".ppm",
                                                                  ".pnm", ".bmp", ".jpg",  ".jpeg"};

/// A picture at its full bit depth: gray, RGB, or RGBA with 16 bits. One that cubesink wrote gets back what its
/// stream knew.
PendingFrame open_image(const Path& path);

/// With the notes in a text chunk, from which `open_image` restores them.
std::string png_of(const Frame& picture);

inline void write_png(const Path& path, const Frame& picture, bool overwrite) {
  write_file(path, png_of(picture), overwrite);
}

}  // namespace spi
