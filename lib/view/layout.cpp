#include "view/layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/memory.hpp"
#include "base/parallel.hpp"

namespace spi {

PictureLayout::PictureLayout(const Sheet& sheet, int cube_width, int cube_height, bool legend, bool even) {
  const int count = static_cast<int>(sheet.panels.size());
  const int columns = count <= 3 ? count : count == 8 ? 4 : static_cast<int>(std::ceil(std::sqrt(count)));
  const int longer = std::max(cube_width, cube_height);
  if (count > 1) bin = std::min({ceil_div(longer * columns, 2000), cube_width, cube_height});
  if (legend) {
    const int wanted = count == 1 ? 400 : count > 9 ? 160 : 280;
    zoom_x = zoom_y = ceil_div(wanted, longer / bin);
    // A line of pixels is stretched until it can be seen.
    zoom_x = std::max(zoom_x, ceil_div(32, cube_width / bin));
    zoom_y = std::max(zoom_y, ceil_div(32, cube_height / bin));
  }
  const int panel_width = cube_width / bin * zoom_x;
  const int panel_height = cube_height / bin * zoom_y;
  if (legend) line = std::clamp(std::min(panel_width * columns / 64, panel_height / 12), 20, 44);

  const int margin = legend ? 16 : 0;
  const int cell_width = (legend ? std::max(panel_width, count == 1 ? 400 : 160) : panel_width) + margin;
  const bool bars = legend && sheet.panels.back().own_bar;
  const int cell_height = panel_height + (bars ? 7 : 3) * line / 2;
  int bottom = 0;
  for (int index = 0; index < count; ++index) {
    const int row = index / columns;
    // A contact sheet has its one bar under the first row.
    const int top = 3 * line / 2 + row * cell_height + (!bars && row > 0 ? 2 * line : 0);
    panels.push_back({margin + index % columns * cell_width, top, panel_width, panel_height});
    bottom = top + panel_height + (bars || row == 0 ? 2 * line : line / 2);
  }
  width = margin + columns * cell_width;
  footer = {margin, bottom, width - 2 * margin, (width < 40 * line ? 4 : 2) * line};
  height = bottom + footer.height + line / 4;
  // Whole cache lines to a row, where the margin can hide it.
  width = legend ? padded(width) : width + (even ? width % 2 : 0);
  height += legend || even ? height % 2 : 0;
}

}  // namespace spi
