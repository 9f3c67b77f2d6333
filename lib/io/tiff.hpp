#pragma once

#include "io/cube_file.hpp"

namespace spi {

/// The planes are each page's samples, page after page.
CubeFile open_tiff(const Path& path);

struct TiffSummary {
  int pages = 0;  // none if the bytes are no TIFF file
  bool lossy = false;
  bool counts = false;  // 8 or 16 bits of gray or RGB
};

TiffSummary inspect_tiff(std::string_view bytes, const Path& path);

/// One page with a sample for each plane, which GDAL opens as bands.
void write_tiff(NewFile& file, CubeView cube);

}  // namespace spi
