#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spi {

/// A rectangle of pixels.
struct Box {
  int x;
  int y;
  int width;
  int height;

  bool operator==(const Box&) const = default;
};

/// From "x,y,width,height". Refuses, naming `property`, a box that is not inside a frame of this size.
Box parse_box(std::string_view text, std::string_view property, int width, int height);

struct Region {
  std::string name;
  Box box;
};

/// From boxes between semicolons, each optionally named: "sky=0,0,40,10;8,30,5,5". None means the whole frame.
std::vector<Region> parse_regions(std::string_view text, int width, int height);

}  // namespace spi
