#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace spi::gst {

/// How long an element takes over a frame, from its last frames. Each change makes a live pipeline's sinks hold or skip
/// a frame, so the figure has some headroom, and comes down only when it is far too high.
class ProcessingTime {
 public:
  /// From the streaming thread. True if the figure has changed.
  bool add(GstClockTime taken) {
    recent_[count_++ % recent_.size()] = taken;
    const GstClockTime longest = std::ranges::max(recent_);
    if (longest <= reported_ && longest >= reported_ / 2 - std::min(reported_ / 2, slack)) return false;
    reported_ = longest + longest / 4 + slack;
    return true;
  }

  /// From any thread.
  GstClockTime reported() const { return reported_; }

  void clear() {
    recent_ = {};
    reported_ = 0;
  }

 private:
  static constexpr GstClockTime slack = 2 * GST_MSECOND;  // about the scheduler's jitter

  std::array<GstClockTime, 32> recent_{};
  std::size_t count_ = 0;
  std::atomic<GstClockTime> reported_ = 0;
};

}  // namespace spi::gst
