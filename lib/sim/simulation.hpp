#pragma once

#include "io/cube_recorder.hpp"
#include "io/playlist.hpp"
#include "sim/simulator.hpp"

namespace spi {

struct SimulationOptions {
  double noise = 0.01;
  int seed = 0;
  bool live = false;
  std::string truth_location;
  bool overwrite = false;
};

/// The stream of a simulated camera. A live one keeps to the clock and, like a camera, skips the frames that it missed.
class Simulation : public FrameSource {
 public:
  using Clock = std::function<std::optional<std::int64_t>()>;

  Simulation(const Instrument& instrument, const Levels& levels, const SimulationOptions& options,
             const Playback& playback, Clock clock);

  Timeline timeline() const override;
  std::optional<PendingFrame> next(const Job& job) override;
  void seek(std::int64_t time) override { index_ = format_.rate.index_at(time); }

 private:
  void wait_for_exposure(const Job& job);
  void fill(Frame& frame);

  std::unique_ptr<Simulator> simulator_;
  Readout readout_;
  Playback playback_;
  Clock live_clock_;
  Format format_;
  Format truth_format_;
  std::optional<CubeRecorder> truth_;
  std::int64_t index_ = 0;
};

}  // namespace spi
