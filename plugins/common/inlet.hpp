#pragma once

#include "common/host.hpp"
#include "common/mapping.hpp"

namespace spi::gst {

/// The receiving side of an element: its stream's format, and each buffer's place in that stream.
class Inlet {
 public:
  Inlet(GstPad* pad, Host& host) : pad_(pad), host_(host) {}

  /// True if more than the notes has changed.
  bool set_caps(const GstCaps* caps);
  void clear();

  /// Refuses a stream that has had no caps.
  const Layout& layout() const;

  /// For every buffer, also one that is then skipped, so that the count goes on.
  Stamp stamp_of(GstBuffer* buffer);

  /// False for a buffer that is marked as a gap or as corrupted.
  bool holds_a_measurement(GstBuffer* buffer) const;

 private:
  GstPad* pad_;
  Host& host_;
  std::optional<Layout> layout_;
  std::int64_t count_ = 0;
};

}  // namespace spi::gst
