#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace spi {

/// Which polarizer, and which colour filter, lies over each pixel of a division-of-focal-plane sensor.
struct MosaicPattern {
  /// Of the top-left 2×2 pixels, row by row. The default is Sony's.
  std::array<int, 4> angles{90, 45, 135, 0};

  /// The bands (0 to 2 for R, G, B) of the top-left 2×2 blocks of 2×2 pixels; none on a mono sensor.
  std::optional<std::array<int, 4>> colors = {};

  /// How many columns and rows of the first block are cropped away: 0 or 1.
  std::array<int, 2> cropped{0, 0};

  /// Takes texts such as "90,45,135,0" and "mono", "rggb" or "rggb+1+0". An empty one keeps the default.
  static MosaicPattern parse(std::string_view pattern, std::string_view color);
  std::string pattern_text() const;
  std::string color_text() const;

  /// The distance between like pixels.
  int period() const { return colors ? 4 : 2; }
  int angle_at(int x, int y) const { return angles[(y & 1) * 2 + (x & 1)]; }
  int band_at(int x, int y) const {
    return colors ? (*colors)[((y + cropped[1]) & 2) + ((x + cropped[0]) >> 1 & 1)] : 0;
  }

  /// One of the four pixels of the 2×2 cell that (x, y) lies in; where that is outside a frame of this size, the
  /// nearest like it.
  std::array<int, 2> in_cell(int x, int y, int site, int width, int height) const {
    const auto along = [&](int at, int offset, int crop, int size) {
      const int place = ((at + crop) & ~1) - crop + offset;
      return std::clamp(place + (place < 0 ? period() : place >= size ? -period() : 0), 0, size - 1);
    };
    return {along(x, site % 2, cropped[0], width), along(y, site / 2, cropped[1], height)};
  }

  /// The pattern of a picture whose first pixel is this one's (x, y), and whose axes run backward where flipped. One
  /// flip mirrors the angles too, since they are counted in the picture as displayed.
  MosaicPattern seen_from(int x, int y, bool flip_x, bool flip_y) const;

  bool operator==(const MosaicPattern&) const = default;
};

}  // namespace spi
