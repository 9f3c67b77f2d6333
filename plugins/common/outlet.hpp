#pragma once

#include "common/element.hpp"
#include "common/handles.hpp"
#include "common/mapping.hpp"

namespace spi::gst {

/// The sending side of an element: its caps and its pool of buffers.
class Outlet {
 public:
  Outlet(GstPad* pad, const About& about) : pad_(pad), about_(about) {}
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet() { clear(); }

  /// Sends caps if the format is new. Refuses, naming the missing step, if downstream cannot take it.
  void set_format(const Format& format);

  /// A pooled buffer that `fill` has filled and stamped, or none if `fill` returns false. If `fill` amends the format,
  /// the new caps go first.
  Ref<GstBuffer> produce(const Stamp& stamp, const std::function<bool(Frame&)>& fill);

  /// Makes the next `set_format` ask downstream again.
  void forget_format() { layout_.reset(); }
  void clear();

 private:
  void make_pool();

  GstPad* pad_;
  const About& about_;
  std::optional<Layout> layout_;
  Ref<GstBufferPool> pool_;
  std::size_t pooled_bytes_ = 0;
  std::optional<std::int64_t> next_number_;
};

}  // namespace spi::gst
