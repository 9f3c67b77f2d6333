#pragma once

#include <vector>

#include "cube/region.hpp"
#include "view/panel.hpp"

namespace spi {

/// Where a sheet's panels stand in the picture. It does not depend on the notes, so a recording keeps its size.
struct PictureLayout {
  /// With `even`, the sides are even, as 4:2:0 video needs.
  PictureLayout(const Sheet& sheet, int cube_width, int cube_height, bool legend, bool even);

  int bin = 1;     // cube pixels to a side of a panel's pixel, where a grid of them would be too large
  int zoom_x = 1;  // picture pixels to a panel's pixel, where it would be too small to label
  int zoom_y = 1;
  int line = 0;  // the height of a line of text; 0 without a legend
  int width;
  int height;
  std::vector<Box> panels;
  Box footer{};
};

}  // namespace spi
