// spisrc location=raw/%03d.png instrument=rig.toml ! remap ! cubesink location=bands-%03d.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "lenslet/remapper.hpp"

namespace spi::gst {
namespace {

class Remap : public With<Filter, SensorSettings> {
 public:
  static About about() {
    return {"remap", "Lenslet remapper",
            "Gathers the lenslets' sub-images behind a variable filter into spectral bands", sensor_frames,
            spectral_cubes};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    SensorSettings::add_to(table);
    return table;
  }

  Format configure(const Format& input) override {
    check_raw(input);
    check_unscaled(input, "Give remap the sensor's whole frames.");
    const auto instrument = load_instrument(settings.instrument, input.instrument);
    if (instrument.mosaic && !instrument.lenslets) {
      throw Error(Fault::settings,
                  "The instrument has a polarizer mosaic and no [lenslets]. Use polardemosaic instead of remap.");
    }
    const LensletCamera camera(instrument);
    if (input.width != camera.width || input.height != camera.height) {
      throw Error(Fault::stream, "The frames are ", input.width, "x", input.height,
                  ", but the instrument's [sensor] is ", camera.width, "x", camera.height,
                  ". Name the right instrument, or turn off the camera's cropping and binning.");
    }
    levels_ = settings.levels(input, instrument);
    remapper_.emplace(camera);
    auto output = camera.cube_format(input);
    output.instrument = instrument.text;
    return output;
  }

  bool process(const Frame& input, Frame& output) override {
    remapper_->remap(input, scale_of(input, levels_), output.cube());
    return true;
  }

 private:
  Levels levels_;
  std::optional<Remapper> remapper_;
};

const Registration<Remap> registration;

}  // namespace
}  // namespace spi::gst
