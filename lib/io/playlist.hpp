#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/job.hpp"
#include "cube/frame.hpp"

namespace spi {

/// A frame whose format is known, and which is yet to be written into someone's memory.
struct PendingFrame {
  Format format;
  std::function<void(Frame&)> fill;
  Stamp stamp = {};
};

struct Timeline {
  bool live = false;
  std::int64_t start = 0;  // ns
  std::optional<std::int64_t> end = {};
  std::optional<int> buffered_frames = {};  // that a live source can hold before it loses one
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;
  virtual Timeline timeline() const = 0;

  /// Nothing at the end.
  virtual std::optional<PendingFrame> next(const Job& job) = 0;
  virtual void seek(std::int64_t /*time*/) {}
};

struct Playback {
  Rate rate;
  bool loop = false;
  int start_index = 0;
  int stop_index = -1;
  std::string skip_done;

  /// The stated rate, or else the frames' own, or else the 50 ms exposure of the DIP-SP paper.
  Rate rate_for(Rate own) const { return rate.frames > 0 ? rate : own.frames > 0 ? own : Rate{20, 1}; }
};

/// Plays numbered frames in order. A frame that was recorded with a time keeps that, and its number, as long as both
/// run forward; others are timed by their numbers, so that a gap stays a gap.
class Playlist : public FrameSource {
 public:
  struct Entry {
    std::int64_t number;
    std::function<PendingFrame()> open;
  };

  Playlist(std::vector<Entry> entries, const Playback& playback, const std::string& location);

  Timeline timeline() const override;
  std::optional<PendingFrame> next(const Job& job) override;
  void seek(std::int64_t time) override;

 private:
  std::optional<PendingFrame> advance();
  std::int64_t frames_in_lap() const { return entries_.back().number - entries_.front().number + 1; }

  std::vector<Entry> entries_;
  Playback playback_;
  std::optional<PendingFrame> first_;  // opened early, so that a bad file is an error from the start
  Rate rate_;
  std::int64_t start_time_ = 0;
  std::size_t position_ = 0;
  std::int64_t lap_ = 0;
  std::optional<Stamp> last_;
  std::int64_t last_index_ = 0;
};

}  // namespace spi
