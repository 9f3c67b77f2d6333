#include "sim/simulation.hpp"

#include <glib.h>
#include <condition_variable>
#include <mutex>

#include "base/parallel.hpp"
#include "io/image_file.hpp"
#include "io/stored_frame.hpp"
#include "optics/speckle.hpp"

namespace spi {
namespace {

constexpr int speckle_side = 1021;  // a prime, so that no two lenslets see the same grains

std::unique_ptr<Simulator> simulator_for(const Instrument& instrument, const SimulationOptions& options) {
  if (options.scene == SimulatedScene::ground_glass)
    return simulate_ground_glass(instrument.mosaic.value_or(MosaicPattern()), options, options.seed);
  const auto built = options.flaws > 0 ? as_built(instrument, options.flaws) : instrument;
  if (!options.built_location.empty()) write_file(options.built_location, text_of(built), options.overwrite);
  return simulate_camera(built, make_subject(options), options.flaws);
}

/// Captures of different boards must not share their noise, or dividing one by another would cancel it.
std::uint32_t noise_seed(const SimulationOptions& options) {
  if (options.scene <= SimulatedScene::ground_glass) return options.seed;
  return g_str_hash(cat(options.seed, static_cast<int>(options.scene), options.polarization, options.lines).c_str());
}

}  // namespace

Simulation::Simulation(const Instrument& instrument, const Levels& levels, const SimulationOptions& options,
                       const Playback& playback, Clock clock)
    : simulator_(simulator_for(instrument, options)),
      options_(options),
      readout_(levels, options.noise, noise_seed(options)),
      playback_(playback),
      live_clock_(options.live ? std::move(clock) : nullptr),
      format_(simulator_->frames()) {
  readout_.describe(format_);
  format_.rate = playback.rate_for({});
  format_.instrument = text_of(instrument);
  format_.sensor_size = {format_.width, format_.height};
  truth_format_ = simulator_->truth(format_);
  if (options.flaws > 0) flawed_sensor_.emplace(format_.width, format_.height, options.flaws);
  if (!options.truth_location.empty()) truth_.emplace(options.truth_location, options.overwrite);
  if (!options.training_location.empty() && options.scene != SimulatedScene::ground_glass)
    throw Error(Fault::settings, "training-location= needs scene=ground-glass.");
  if (options.speckle > 0) {
    const auto gains = speckle_gains(speckle_exponents(speckle_side, 0.8, options.seed), options.speckle);
    // As anyone would, it exposes for the brightest grains.
    exposure_ = 1 / Weights::Map(gains[0], speckle_side, speckle_side).maxCoeff();
    speckle_ = exposure_ * Weights::Map(gains[0], speckle_side, speckle_side);
  }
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

void Simulation::expose(Frame& frame) const {
  const int width = frame.format.width;
  parallel_for(frame.format.height, 64, [&](int begin, int end) {
    Eigen::RowVectorXf light(2L * width);
    for (int y = begin; y < end; ++y) {
      simulator_->expose_row(y, light.data());
      for (int x = 0; speckle_.size() > 0 && x < width; x += speckle_side) {
        const int length = std::min(speckle_side, width - x);
        light.segment(x, length).array() *=
            speckle_.row((y + 389 * frame.stamp.number) % speckle_side).head(length).array();
      }
      if (flawed_sensor_) flawed_sensor_->apply(y, light.data());
      readout_.read_row(light.data(), y, frame);
    }
  });
}

void Simulation::fill(Frame& frame) {
  simulator_->prepare(frame.stamp.number, 1e-9 * static_cast<double>(format_.rate.time_of(frame.stamp.number)));
  expose(frame);
  if (!truth_ && options_.training_location.empty()) return;
  const Cube cube(truth_format_.planes(), truth_format_.height, truth_format_.width);
  simulator_->paint_truth(cube);
  if (truth_format_.media == Media::stokes) Eigen::VectorXf::Map(cube.data, cube.size()) *= exposure_;
  if (truth_) truth_->write(frame_of(truth_format_, cube, frame.stamp));
  if (!options_.training_location.empty()) write_pair(frame, cube);
}

void Simulation::write_pair(const Frame& frame, CubeView truth) const {
  StoredFrame clear(picture_from(truth_format_, Pixels::gray8));
  clear.format.mark(&Provenance::simulated);
  for (int y = 0; y < truth.height; ++y) {
    std::transform(truth.row(0, y), truth.row(0, y + 1), clear.row(y),
                   [](float value) { return std::lround(255 * std::min(value, 1.0F)); });
  }
  for (const auto& [folder, picture] : {std::pair<const char*, const Frame*>("scattered", &frame), {"clear", &clear}}) {
    const auto place = Path(options_.training_location) / folder;
    std::error_code ignored;
    std::filesystem::create_directories(place, ignored);
    write_png(place / NamePattern("%05d.png").name_of(frame.stamp.number), *picture, options_.overwrite);
  }
}

}  // namespace spi
