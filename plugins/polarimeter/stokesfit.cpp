// spisrc location=views/%03d.png ! stokesfit angles=0,60,120 ! cubesink location=stokes-%03d.hdr
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "polarimeter/rotation_fit.hpp"

namespace spi::gst {
namespace {

struct StokesFitSettings : SensorSettings, RotatingOptics {
  std::string angles = "0,45,90,135";
  int first_frame = -1;
};

class StokesFit : public With<Filter, StokesFitSettings> {
 public:
  static About about() {
    Port frames = sensor_frames;
    frames.pixels.insert(frames.pixels.end(), {Pixels::rgba64_le, Pixels::rgba64_be, Pixels::argb64, Pixels::rgb,
                                               Pixels::bgr, Pixels::rgbx, Pixels::bgrx, Pixels::rgba, Pixels::bgra});
    return {"stokesfit",
            "Stokes fitter",
            "Turns each group of frames from a rotating polarizer or wave plate into a Stokes frame",
            frames,
            {{Media::stokes}, {}, ", bands={1,3}"}};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table
        .add("angles", &Settings::angles,
             "The angle for each frame of a group, in degrees counter-clockwise from horizontal")
        .add("rotating", &Settings::rotating, "What turns",
             {{"polarizer", "A polarizer, for S0 to S2"},
              {"wave-plate", "A wave plate before a fixed polarizer, for S0 to S3"}})
        .add("retardance", &Settings::retardance_waves, "Of the wave plate, in waves", 0, 1)
        .add("analyzer-angle", &Settings::analyzer_deg, "Of the fixed polarizer behind the wave plate, in degrees",
             -360, 360)
        .add("first-frame", &Settings::first_frame,
             "The number of a frame that has the first angle; -1 means 0, but refuses files that count from 1", -1,
             G_MAXINT);
    SensorSettings::add_to(table);
    return table;
  }

  static Proportions proportions(const Settings& settings) {
    const auto angles = parse_numbers(settings.angles).value_or(std::vector<double>());
    return {.frames_to_a_result = std::max(1, static_cast<int>(angles.size()))};
  }

  Format configure(const Format& input) override {
    auto frames = input;
    frames.provenance.lossy = false;  // with no mosaic to mix up, compression only adds noise
    check_raw(frames, true);
    const auto angles = parse_numbers(settings.angles).value_or(std::vector<double>());
    if (angles.empty() || angles.size() > 3600 ||
        !std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); })) {
      throw Error(Fault::settings, "angles=", settings.angles, " must list 2 to 3600 numbers, such as 0,45,90,135.");
    }
    const auto& instrument = instrument_.get(settings.instrument, input.instrument);
    levels_ = settings.levels(input, instrument);
    const auto start = [&] {
      reset();
      context().log(cat("fits groups of ", angles.size(), " frames, with ", describe(levels_)));
      return RotationFit(angles, settings);
    };
    return fit_.get({input, angles, settings}, start).output_for(input);
  }

  bool process(const Frame& input, Frame& output) override {
    const auto [group, position] = place_of(input.stamp.number);
    if (in_group_ && input.stamp.number != last_number_ + 1)
      context().warn("A frame is missing, so its group was dropped. Later groups keep their angles.");
    in_group_ = position == 0 || (in_group_ && input.stamp.number == last_number_ + 1);
    last_number_ = input.stamp.number;
    ++frames_;
    if (!in_group_) return false;
    if (position == 0) began_ = input.stamp.time;
    fit_->add(position, input, scale_of(input, levels_), output.cube());
    if (position + 1 < fit_->count()) return false;

    in_group_ = false;
    ++groups_;
    output.stamp = {group, began_};
    if (began_ && input.stamp.time && input.stamp.duration)
      output.stamp.duration = *input.stamp.time + *input.stamp.duration - *began_;
    return true;
  }

  void reset() override { in_group_ = false; }

  void finish() override {
    if (frames_ > 0 && groups_ == 0) {
      throw Error(Fault::stream, "Of ", frames_, " frames, no ", fit_->count(),
                  " in a row made a group. Check angles=. Files named after their angles are read in order as a folder "
                  "or glob, not as a pattern.");
    }
    if (in_group_) context().warn("The stream ended inside a group, which was dropped.");
  }

 private:
  std::pair<std::int64_t, int> place_of(std::int64_t number) {
    // Either the first frame was lost or the files count from 1, and a wrong guess would turn every angle.
    if (frames_ == 0 && number == 1 && settings.first_frame < 0 && !context().behind_live_source()) {
      throw Error(Fault::settings,
                  "The frames start at number 1. Set first-frame=1 if that one has the first angle, or first-frame=0 "
                  "if frame 0 is missing.");
    }
    const int count = fit_->count();
    const auto shifted = number + count - std::max(settings.first_frame, 0) % count;
    return {std::max<std::int64_t>(shifted / count - 1, 0), static_cast<int>(shifted % count)};
  }

  InstrumentCache instrument_;
  Cache<RotationFit, Format, std::vector<double>, RotatingOptics> fit_;
  Levels levels_;
  bool in_group_ = false;
  std::optional<std::int64_t> began_;
  std::int64_t last_number_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t groups_ = 0;
};

const Registration<StokesFit> stokesfit_registration;

}  // namespace
}  // namespace spi::gst
