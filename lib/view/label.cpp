#include "view/label.hpp"

#include <algorithm>

#include "view/pen.hpp"

namespace spi {
namespace {

int line_for(int picture_width) { return std::clamp(picture_width / 40, 14, 44); }

}  // namespace

Label::Label(const std::string& text, int picture_width)
    : canvas_(16 * line_for(picture_width), line_for(picture_width), line_for(picture_width), 0),
      width_(Pen(canvas_).write(text, {canvas_.line / 4, 0, canvas_.width, canvas_.line}, 0xFFFFFFFF) +
             canvas_.line / 2) {}

void Label::stamp(Frame& picture) const {
  const auto& layout = layout_of(picture.format.pixels);
  const std::ptrdiff_t bytes = std::ptrdiff_t{layout.samples} * layout.sample_bytes;
  for (int y = 0; y < std::min(canvas_.height, picture.format.height); ++y) {
    for (int x = 0; x < std::min({width_, canvas_.width, picture.format.width}); ++x)
      std::fill_n(picture.row(y) + x * bytes, bytes, canvas_.row(y)[x] >> 8);
  }
}

}  // namespace spi
