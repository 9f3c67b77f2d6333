#pragma once

#include <string>

#include "cube/frame.hpp"
#include "view/canvas.hpp"

namespace spi {

/// A few words for the corner of a picture that has no room for a legend.
class Label {
 public:
  Label(const std::string& text, int picture_width);

  /// Into a gray or RGB picture.
  void stamp(Frame& picture) const;

 private:
  Canvas canvas_;
  int width_;
};

}  // namespace spi
