#include "io/playlist.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "io/sequence.hpp"

namespace spi {

Playlist::Playlist(std::vector<Entry> entries, const Playback& playback, const std::string& location)
    : entries_(std::move(entries)), playback_(playback) {
  const auto held = cat(entries_.front().number, " to ", entries_.back().number);
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.number < playback.start_index || (playback.stop_index >= 0 && entry.number > playback.stop_index);
  });
  if (!playback.skip_done.empty() && (playback.loop || !NamePattern(playback.skip_done).numbered()))
    throw Error(Fault::settings, "skip-done= needs a place for the frame's number, such as %05d, and loop=false.");
  // One of many jobs may find that its share of a recording is empty.
  if (entries_.empty() && !playback.skip_done.empty()) return;
  if (entries_.empty()) {
    throw Error(Fault::settings, location, " holds frames ", held,
                ", none of them between start-index=", playback.start_index, " and stop-index=", playback.stop_index,
                ".");
  }
  first_ = entries_.front().open();
  rate_ = playback.rate_for(first_->format.rate);
  if (playback.rate.frames == 0) start_time_ = first_->stamp.time.value_or(0);
}

Timeline Playlist::timeline() const {
  if (entries_.empty()) return {};
  return {false, start_time_,
          playback_.loop ? std::nullopt : std::optional(start_time_ + rate_.time_of(frames_in_lap()))};
}

void Playlist::seek(std::int64_t time) {
  if (entries_.empty()) return;
  const auto frames = rate_.index_at(time - start_time_);
  lap_ = playback_.loop ? frames / frames_in_lap() : 0;
  position_ = std::ranges::lower_bound(entries_, entries_.front().number + frames - lap_ * frames_in_lap(), {},
                                       &Entry::number) -
              entries_.begin();
  last_.reset();
}

std::optional<PendingFrame> Playlist::next(const Job& job) {
  const NamePattern done(playback_.skip_done);
  for (std::error_code ignored;; job.check()) {
    auto frame = advance();
    if (!frame || !done.numbered() || !exists(done.name_of(frame->stamp.number), ignored)) return frame;
  }
}

std::optional<PendingFrame> Playlist::advance() {
  if (position_ == entries_.size()) {
    if (!playback_.loop) return std::nullopt;
    position_ = 0;
    ++lap_;
  }
  const auto& entry = entries_[position_];
  auto frame = position_ == 0 && first_ ? *first_ : entry.open();
  if (entries_.size() > 1 || !playback_.loop) first_.reset();
  ++position_;

  const auto index = entry.number - entries_.front().number + lap_ * frames_in_lap();
  Stamp counted{entries_.front().number + index, start_time_ + rate_.time_of(index),
                rate_.time_of(index + 1) - rate_.time_of(index)};
  if (last_) {
    counted.number = last_->number + index - last_index_;
    counted.time = *last_->time + rate_.time_of(index) - rate_.time_of(last_index_);
  }
  auto& stamp = frame.stamp;
  const bool recorded = stamp.time && lap_ == 0 && (!last_ || stamp.number > last_->number);
  if (!recorded) stamp.number = counted.number;
  if (!recorded || playback_.rate.frames > 0 || (last_ && stamp.time <= last_->time))
    stamp = {stamp.number, counted.time, counted.duration};
  if (!stamp.duration) stamp.duration = counted.duration;
  frame.format.rate = rate_;
  last_ = stamp;
  last_index_ = index;
  return frame;
}

}  // namespace spi
