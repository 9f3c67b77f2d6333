#pragma once

#include <optional>
#include <string>

#include "cube/frame.hpp"

namespace spi {

enum class Packing {
  none,   // a byte or two for each pixel, with the count in the low bits
  dense,  // GenICam's "p": a stream of bits, the least significant first
  pairs   // GigE Vision's "Packed": two pixels' high bytes around a byte of their low bits
};

/// One of GenICam's raw pixel formats. Vendors number the polarized ones differently, so they are known by name.
struct PixelFormat {
  int bits = 8;
  Packing packing = Packing::none;
  bool polarized = false;
  std::string bayer = {};  // such as "rggb"; empty for mono

  /// Nothing for a name that is not a raw format.
  static std::optional<PixelFormat> named(std::string_view name);

  /// Refuses, saying whether it is a picture computed in the camera.
  static PixelFormat require(std::string_view name);

  std::int64_t bytes_for(std::int64_t pixels) const;

  /// Sets the container, the bit depth and any colour pattern.
  void describe(Format& frames) const;

  /// `padding` bytes follow each row of `bytes`.
  void unpack(std::string_view bytes, int padding, Frame& frame) const;
};

}  // namespace spi
