#pragma once

#include "common/host.hpp"
#include "common/pool.hpp"

namespace spi::gst {

/// The sending side of an element: its caps and its buffers.
class Outlet {
 public:
  Outlet(GstPad* pad, Host& host) : pad_(pad), host_(host) {}

  /// Sends caps if the format is new. Refuses, naming the missing step, if downstream cannot take it. True if its
  /// buffers differ from those before, so that downstream must be asked about their allocation.
  bool set_format(const Format& format);

  /// Makes the next `set_format` ask downstream again.
  void forget_format() { layout_.reset(); }

  /// Whether downstream still takes the format, after it has asked for a new negotiation.
  bool is_welcome() const;

  /// For the base class's `decide_allocation`.
  bool decide_allocation(GstQuery* query);

  /// A buffer that `fill` has filled and stamped, or none if `fill` returns false. If `fill` amends the format, the new
  /// caps go first. `prepare` is given the buffer before it is stamped.
  Ref<GstBuffer> produce(const Stamp& stamp, const std::function<bool(Frame&)>& fill,
                         const std::function<void(GstBuffer*)>& prepare = {});

  /// Whether its buffers have been decided on since their shape last changed.
  bool allocated() const { return allocated_; }

  GstCaps* caps() const { return caps_.get(); }
  void clear();

 private:
  [[noreturn]] void refuse(const Format& format) const;

  GstPad* pad_;
  Host& host_;
  std::optional<Layout> layout_;
  Ref<GstCaps> caps_;
  Pool pool_;
  bool allocated_ = false;
  bool may_defer_ = false;
  std::optional<std::int64_t> next_number_;
};

}  // namespace spi::gst
