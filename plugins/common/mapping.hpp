#pragma once

#include <gst/video/video.h>

#include "cube/frame.hpp"

namespace spi::gst {

/// How a stream's frames lie in their buffers.
struct Layout {
  Layout(Format format, const GstCaps* caps);

  Format format;
  GstVideoInfo video{};
  std::size_t bytes;
};

/// A buffer's memory as a frame, for as long as this lives.
class Mapping {
 public:
  /// With `takes_deferred`, a deferred cube is left so.
  Mapping(GstBuffer* buffer, const Layout& layout, GstMapFlags access, bool takes_deferred = false);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  Frame frame;

 private:
  GstBuffer* buffer_;
  GstVideoFrame video_{};
  GstMapInfo cube_{};
  Floats aligned_copy_;
};

}  // namespace spi::gst
