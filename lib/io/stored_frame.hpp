#pragma once

#include <vector>

#include "io/cube_file.hpp"
#include "io/files.hpp"
#include "io/playlist.hpp"

namespace spi {

/// A frame with memory of its own, for work outside a pipeline.
class StoredFrame : public Frame {
 public:
  explicit StoredFrame(const Format& shape);
  explicit StoredFrame(const PendingFrame& pending);

 private:
  Floats storage_;
};

std::vector<std::string_view> picture_and_cube_extensions();

/// Whether a file holds a picture rather than a cube. A TIFF is a picture if it has one page of 8 or 16 bits.
bool is_picture(const Path& path);

/// The pictures and cubes of two folders, paired by name without the extension. Refuses, naming them, files without a
/// partner.
std::vector<std::array<Path, 2>> pair_files(const Path& first, const Path& second);

}  // namespace spi
