#pragma once

#include <vector>

#include "view/color.hpp"

namespace spi {

inline constexpr Color background = 0xFF1C1D21;
inline constexpr Color ink = 0xFFE8E8E8;
inline constexpr Color caution = 0xFFFFC857;

/// BGRx pixels to draw on, with text `line` pixels high.
class Canvas {
 public:
  Canvas(int columns, int rows, int text_line, Color ground = background)
      : width(columns), height(rows), line(text_line), pixels_(static_cast<std::size_t>(columns) * rows, ground) {}

  Color* row(int y) { return pixels_.data() + std::ptrdiff_t{y} * width; }
  const Color* row(int y) const { return pixels_.data() + std::ptrdiff_t{y} * width; }

  int width;
  int height;
  int line;

 private:
  std::vector<Color> pixels_;
};

}  // namespace spi
