// spisrc camera-name=auto ! polardemosaic ! stokesviz view=aolp ! videoconvert ! autovideosink sync=false
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "polarimeter/mosaic_camera.hpp"

namespace spi::gst {
namespace {

struct DemosaicSettings : SensorSettings, MosaicOptions, ReferenceFiles {};

class PolarDemosaic : public With<Filter, DemosaicSettings> {
 public:
  static About about() {
    return {"polardemosaic",
            "Polarization demosaicer",
            "Turns a polarization camera's mosaic into S0, S1 and S2",
            sensor_frames,
            {{Media::stokes}, {}, ", components=3, bands={1,3}"}};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table
        .add("pattern", &Settings::pattern,
             "The angles of the top-left 2x2 pixels in degrees, row by row; without it the stream's, the instrument's "
             "or else Sony's 90,45,135,0")
        .add("color", &Settings::color,
             "mono, or the colors of the top-left 2x2 blocks, such as rggb; rggb+1+0 if the first block has lost a "
             "column")
        .add("method", &Settings::method, "How to interpolate",
             {{"carriers", "Filter out the mosaic's carriers: the sharpest"},
              {"bilinear", "Interpolate each angle alone"},
              {"superpixel", "One pixel from each 2x2 block, at half size"}});
    SensorSettings::add_to(table);
    add_references(table);
    return table;
  }

  static Proportions proportions(const Settings& settings) {
    return {settings.method == Demosaicing::superpixel ? Proportions::Size::halved : Proportions::Size::kept};
  }

  Format configure(const Format& input) override {
    const auto& instrument = instrument_.get(settings.instrument, input.instrument);
    const auto levels = settings.levels(input, instrument);
    const auto& camera = camera_.get({input, instrument, settings, levels, settings}, [&] {
      MosaicCamera made(input, instrument, settings, levels, settings, context().job());
      if (settings.any() || instrument.pixel_file) context().post({{"defects", made.defects()}});
      context().log(cat("reads the pattern ", made.pattern().pattern_text(), " as ", made.pattern().color_text(),
                        ", with ", describe(levels)));
      return made;
    });
    if (camera.ignores_color())
      context().warn("The stream says that this is a color mosaic, and color=mono reads it as mono.");
    return camera.output();
  }

  bool process(const Frame& input, Frame& output) override {
    camera_->demosaic(input, output.cube());
    return true;
  }

 private:
  InstrumentCache instrument_;
  Cache<MosaicCamera, Format, Instrument, MosaicOptions, Levels, ReferenceFiles> camera_;
};

const Registration<PolarDemosaic> polardemosaic_registration;

}  // namespace
}  // namespace spi::gst
