// spisrc location=raw/%03d.png instrument=rig.toml ! remap dark=dark white=white ! cubesink location=bands-%03d.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "prior/white_polarization.hpp"
#include "spectrometer/frame_remapper.hpp"

namespace spi::gst {
namespace {

struct RemapSettings : SensorSettings, ReferenceFiles {};

class Remap : public With<Filter, RemapSettings> {
 public:
  static About about() {
    return {"remap", "Spectral remapper",
            "Gathers lenslets' sub-images behind a variable filter, or a slit's spectra, into bands", sensor_frames,
            spectral_cubes};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    SensorSettings::add_to(table);
    add_references(table);
    return table;
  }

  static Proportions proportions(const Settings& /*settings*/) { return {Proportions::Size::unrelated}; }

  Format configure(const Format& input) override {
    const auto& instrument = instrument_.get(settings.instrument, input.instrument);
    const auto levels = settings.levels(input, instrument);
    const auto& remapper = remapper_.get({input, instrument, levels, settings}, [&] {
      FrameRemapper made(input, instrument, levels, settings, context().job());
      if (settings.any()) context().post({{"defects", made.defects}});
      context().log(cat("remaps ", remapping_names[static_cast<int>(made.output().provenance.remapped_by)], " with ",
                        describe(levels)));
      return made;
    });
    if (remapper.doubtful_white) context().warn(doubtful_white_warning);
    return remapper.output();
  }

  bool process(const Frame& input, Frame& output) override {
    remapper_->remap(input, output.cube());
    return true;
  }

 private:
  InstrumentCache instrument_;
  Cache<FrameRemapper, Format, Instrument, Levels, ReferenceFiles> remapper_;
};

const Registration<Remap> remap_registration;

}  // namespace
}  // namespace spi::gst
