// spisrc camera-name=auto ! polardemosaic ! stokesviz view=aolp ! videoconvert ! autovideosink sync=false
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "mosaic/demosaic.hpp"

namespace spi::gst {
namespace {

struct DemosaicSettings : SensorSettings {
  std::string pattern;
  std::string color;
  Demosaicing method = Demosaicing::carriers;
};

class PolarDemosaic : public With<Filter, DemosaicSettings> {
 public:
  static About about() {
    return {"polardemosaic", "Polarization demosaicer", "Turns a polarization camera's mosaic into S0, S1 and S2",
            sensor_frames, stokes_cubes};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table
        .add("pattern", &Settings::pattern,
             "The angles of the top-left 2x2 pixels, row by row; without it the stream's, the instrument's or else "
             "Sony's 90,45,135,0")
        .add("color", &Settings::color,
             "mono, or the colors of the top-left 2x2 blocks, such as rggb; rggb+1+0 if the first block has lost a "
             "column")
        .add("method", &Settings::method, "How to interpolate",
             {{"carriers", "Filter out the mosaic's carriers: the sharpest"},
              {"bilinear", "Interpolate each angle alone"},
              {"superpixel", "One pixel from each 2x2 block, at half size"}});
    SensorSettings::add_to(table);
    return table;
  }

  Format configure(const Format& input) override {
    check_raw(input);
    const auto instrument = load_instrument(settings.instrument, input.instrument);
    if (instrument.lenslets)
      throw Error(
          Fault::settings,
          "The instrument has [lenslets], so its frames are no polarizer mosaic. Use remap instead of polardemosaic.");
    const auto pattern = pattern_for(input, instrument);
    watch_for_color_ = !pattern.colors && settings.color.empty();
    levels_ = settings.levels(input, instrument);
    auto output = demosaicer_.emplace(pattern, settings.method).output_for(input);
    output.instrument = instrument.text;
    return output;
  }

  bool process(const Frame& input, Frame& output) override {
    if (watch_for_color_ && looks_like_color(input)) {
      throw Error(Fault::stream,
                  "This frame shows the 4x4 cells of a color sensor, and read as mono it would give false "
                  "polarization. Set color=rggb for Sony's color sensor, or color=mono if it really is mono.");
    }
    demosaicer_->demosaic(input, scale_of(input, levels_), output.cube());
    return true;
  }

 private:
  /// The properties win, then the stream, which knows the camera's offsets and flips, then the instrument.
  MosaicPattern pattern_for(const Format& input, const Instrument& instrument) const {
    const auto sensor = instrument.mosaic.value_or(MosaicPattern());
    const bool stream_has_color = !input.color.empty() && input.color != "mono";
    const auto color = !settings.color.empty() ? settings.color : stream_has_color ? input.color : sensor.color_text();
    const auto pattern = MosaicPattern::parse(!settings.pattern.empty() ? settings.pattern
                                              : !input.pattern.empty()  ? input.pattern
                                                                        : sensor.pattern_text(),
                                              color);
    if (stream_has_color && !pattern.colors)
      context().warn("The stream says that this is a color mosaic, and color=mono reads it as mono.");
    if (settings.pattern.empty() || (pattern.colors && settings.color.empty())) {
      const auto* way_out = pattern.colors ? "If they were only cropped, give pattern= and color= as they now are."
                                           : "If they were only cropped, give pattern= as it now is.";
      check_unscaled(input, way_out);
      auto as_described = input;
      as_described.sensor_size = instrument.sensor.value_or(Sensor()).size;
      if (input.pattern.empty()) check_unscaled(as_described, way_out);
    }
    return pattern;
  }

  std::optional<Demosaicer> demosaicer_;
  Levels levels_;
  bool watch_for_color_ = false;
};

const Registration<PolarDemosaic> registration;

}  // namespace
}  // namespace spi::gst
