#pragma once

#include "io/playlist.hpp"
#include "io/recorder.hpp"
#include "sim/flaws.hpp"
#include "sim/ground_glass.hpp"
#include "sim/readout.hpp"

namespace spi {

struct SimulationOptions : GroundGlassOptions, SubjectOptions {
  int flaws = 0;
  std::string built_location;
  double speckle = 0;
  std::string training_location;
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
  void expose(Frame& frame) const;
  void fill(Frame& frame);
  void write_pair(const Frame& frame, CubeView truth) const;

  std::unique_ptr<Simulator> simulator_;
  SimulationOptions options_;
  Readout readout_;
  std::optional<FlawedSensor> flawed_sensor_;
  Weights speckle_;
  float exposure_ = 1;
  Playback playback_;
  Clock live_clock_;
  Format format_;
  Format truth_format_;
  std::optional<Recorder> truth_;
  std::int64_t index_ = 0;
};

}  // namespace spi
