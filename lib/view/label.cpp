#include "view/label.hpp"

#include <algorithm>

#include "view/pen.hpp"

namespace spi {

Label::Label(const std::string& text, int picture_width)
    : line_(std::clamp(picture_width / 40, 14, 44)),
      stride_(16 * line_),
      pixels_(static_cast<std::size_t>(stride_) * line_, 0) {
  width_ =
      Pen(pixels_.data(), stride_, line_, line_).write(text, {line_ / 4, 0, stride_, line_}, 0xFFFFFFFF) + line_ / 2;
}

void Label::stamp(Frame& picture) const {
  const auto& layout = layout_of(picture.format.pixels);
  const std::ptrdiff_t bytes = std::ptrdiff_t{layout.samples} * layout.sample_bytes;
  for (int y = 0; y < std::min(line_, picture.format.height); ++y) {
    for (int x = 0; x < std::min({width_, stride_, picture.format.width}); ++x)
      std::fill_n(picture.row(y) + x * bytes, bytes, pixels_[y * stride_ + x] >> 8);
  }
}

}  // namespace spi
