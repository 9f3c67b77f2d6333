#include "sim/simulation.hpp"

#include <condition_variable>
#include <mutex>

namespace spi {

Simulation::Simulation(const Instrument& instrument, const Levels& levels, const SimulationOptions& options,
                       const Playback& playback, Clock clock)
    : simulator_(simulate(instrument)),
      readout_(levels, options.noise, options.seed),
      playback_(playback),
      live_clock_(options.live ? std::move(clock) : nullptr),
      format_(simulator_->frames()) {
  readout_.describe(format_);
  format_.rate = playback.rate_for({});
  format_.instrument = instrument.text;
  format_.sensor_size = {format_.width, format_.height};
  truth_format_ = simulator_->truth(format_);
  if (!options.truth_location.empty()) truth_.emplace(options.truth_location, options.overwrite);
}

Timeline Simulation::timeline() const {
  Timeline timeline{live_clock_ != nullptr};
  if (playback_.stop_index >= 0) timeline.end = format_.rate.time_of(playback_.stop_index - playback_.start_index + 1L);
  return timeline;
}

void Simulation::wait_for_exposure(const Job& job) {
  const auto now = live_clock_().value_or(format_.rate.time_of(index_));
  if (index_ > 0) index_ = std::max(index_, format_.rate.index_at(now));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, job.stop, std::chrono::nanoseconds(format_.rate.time_of(index_) - now),
                                         [] { return false; });
  job.check();
}

std::optional<PendingFrame> Simulation::next(const Job& job) {
  if (live_clock_) wait_for_exposure(job);
  const auto number = playback_.start_index + index_;
  if (playback_.stop_index >= 0 && number > playback_.stop_index) return std::nullopt;
  const auto time = format_.rate.time_of(index_++);
  return PendingFrame{
      format_, [this](Frame& frame) { fill(frame); }, {number, time, format_.rate.time_of(index_) - time}};
}

void Simulation::fill(Frame& frame) {
  const Chart chart(truth_format_.width, truth_format_.height,
                    1e-9 * static_cast<double>(format_.rate.time_of(frame.stamp.number)));
  simulator_->expose(chart, readout_, frame);
  if (!truth_) return;
  const Cube cube(truth_format_.planes(), truth_format_.height, truth_format_.width);
  chart.paint_truth(simulator_->truth_nm(), cube);
  truth_->write(frame_of(truth_format_, cube, frame.stamp));
}

}  // namespace spi
