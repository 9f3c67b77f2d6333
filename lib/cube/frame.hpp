#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cube/deferred_cube.hpp"
#include "cube/error_bars.hpp"
#include "cube/format.hpp"
#include "cube/planes.hpp"

namespace spi {

/// A frame's place in its stream.
struct Stamp {
  std::int64_t number = 0;                // the source's, gaps included
  std::optional<std::int64_t> time = {};  // ns
  std::optional<std::int64_t> duration = {};

  bool operator==(const Stamp&) const = default;
};

/// One picture or cube, in memory that belongs to someone else.
struct Frame {
  Format format;
  Stamp stamp = {};
  std::array<std::uint8_t*, 3> planes = {};
  std::array<std::ptrdiff_t, 3> strides = {};  // bytes; video only

  SharedErrorBars errors = {};  // of a Stokes cube, if it has them

  /// Stands for a cube whose planes have not been written. A filter may set it on its output if `may_defer`, and finds
  /// it on its input only if it has asked for it.
  std::shared_ptr<const DeferredCube> deferred = {};
  bool may_defer = false;

  bool lost_errors() const { return format.error_bars && !errors; }

  const std::uint8_t* row(int y) const { return planes[0] + y * strides[0]; }
  std::uint8_t* row(int y, int plane = 0) { return planes[plane] + y * strides[plane]; }

  CubeView cube() const { return {reinterpret_cast<float*>(planes[0]), format.planes(), format.height, format.width}; }
  CubeSpan cube() { return {reinterpret_cast<float*>(planes[0]), format.planes(), format.height, format.width}; }
};

/// Between frames of one size and layout.
void copy_frame(const Frame& from, Frame& to);

inline Frame frame_of(const Format& format, CubeSpan cube, const Stamp& stamp = {}) {
  return {format, stamp, {reinterpret_cast<std::uint8_t*>(cube.data)}};
}

}  // namespace spi
