#pragma once

#include "io/cube_file.hpp"

namespace spi {

/// The planes are each page's samples, page after page.
CubeFile open_tiff(const Path& path);

struct TiffSummary {
  int pages = 0;  // none if the bytes are no TIFF file
  bool lossy = false;
  bool counts = false;  // 8 or 16 bits of gray or RGB
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  int bits = 0;
  std::optional<std::uint64_t> plain_start;  // of gray counts that need no decoding
};

TiffSummary inspect_tiff(std::string_view bytes, const Path& path);

/// One page: a picture's counts, or a sample for each plane of a cube, which GDAL opens as bands.
void write_tiff(NewFile& file, const Frame& frame);

}  // namespace spi
