#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "sensor/camera/camera.hpp"

namespace spi {

/// Numbers a camera's frames from 0, leaving a gap for each that was lost.
class FrameCounter {
 public:
  /// `period` is the time from frame to frame, in ns, or 0 if there is no steady one.
  explicit FrameCounter(std::int64_t period) : period_(period) {}

  /// For a frame that arrived whole. `overruns` is how often, so far, the stream has found no free buffer.
  std::int64_t number_of(std::uint64_t id, std::int64_t time, std::uint64_t overruns) {
    if (!last_) {
      last_ = {id, time};
      number_ = broken_since_;
      broken_since_ = 0;
      return number_;
    }
    // GigE Vision 1 counts in 16 bits and skips 0. Any other step back is a restart.
    constexpr std::uint64_t wrap = 65535;
    const bool wrapped = id < last_->id && last_->id <= wrap && last_->id - id > wrap / 2;
    auto step = static_cast<std::int64_t>(id > last_->id ? id - last_->id
                                          : wrapped      ? std::max<std::uint64_t>(id + wrap - last_->id, 1)
                                                         : 1);
    if (step > 1) overruns_seen_ = overruns;
    // Some cameras number only the frames that they deliver. Then the clock shows where the overruns fell.
    if (overruns > overruns_seen_ && period_ > 0) {
      const auto missed = std::clamp<std::int64_t>((time - last_->time + period_ / 2) / period_ - 1, 0,
                                                   static_cast<std::int64_t>(overruns - overruns_seen_));
      overruns_seen_ += missed;
      step += missed;
    }
    step = std::max(step, broken_since_ + 1);
    losses_.dropped += step - 1 - broken_since_;
    broken_since_ = 0;
    last_ = {id, time};
    return number_ += step;
  }

  /// For a frame that arrived in part; its id may be missing too.
  void count_incomplete() {
    ++losses_.incomplete;
    ++broken_since_;
  }

  const Losses& losses() const { return losses_; }

 private:
  struct Arrival {
    std::uint64_t id;
    std::int64_t time;
  };

  std::int64_t period_;
  std::optional<Arrival> last_;
  std::int64_t number_ = 0;
  std::int64_t broken_since_ = 0;
  std::uint64_t overruns_seen_ = 0;
  Losses losses_;
};

}  // namespace spi
