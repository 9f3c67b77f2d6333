// spisrc num-buffers=100 ! remap ! stokesdemod ! stokesviz ! videoconvert ! autovideosink sync=false
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/image_file.hpp"
#include "io/sequence.hpp"
#include "sim/simulation.hpp"

namespace spi::gst {
namespace {

struct SpiSourceSettings : SensorSettings, Playback, SimulationOptions {
  std::string location;
};

class SpiSource : public With<Source, SpiSourceSettings> {
 public:
  static About about() {
    return {"spisrc", "Frame source", "Gives sensor frames from a simulated instrument or from files", {}, {{Media::video}, {Pixels::gray16_le, Pixels::gray8, Pixels::rgb, Pixels::rgba64_le}}};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table.add("location", &Settings::location, "An image, a numbered pattern such as raw/%03d.png, a glob or a folder; without it, the camera is simulated");
    SensorSettings::add_to(table);
    add_playback(table);
    return table.add("noise", &Settings::noise, "Simulated shot noise at full scale, as a fraction of it; read noise is a tenth of that", 0, 1)
        .add("seed", &Settings::seed, "Seed of the simulated noise", 0, G_MAXINT)
        .add("is-live", &Settings::live, "Simulate at the clock's pace, skipping the frames that the pipeline misses")
        .add("truth-location", &Settings::truth_location, "Where to write the simulated scene's true Stokes cubes, such as truth-%05d.hdr")
        .add("overwrite", &Settings::overwrite, overwrite_blurb);
  }

  std::unique_ptr<FrameSource> open() override {
    const bool simulated = settings.location.empty();
    instrument_ = load_instrument(simulated && settings.instrument.empty() ? "mini-orrisp-dual" : settings.instrument);
    if (simulated) {
      return std::make_unique<Simulation>(instrument_, settings.levels({}, instrument_), settings, settings, [this] { return context().running_time(); });
    }
    if (!settings.truth_location.empty()) throw Error(Fault::settings, "Only simulated frames have a truth. Leave out location= or truth-location=.");
    std::vector<Playlist::Entry> entries;
    for (const auto& file : list_files(settings.location, image_extensions)) {
      entries.push_back({file.number, [this, path = file.path] { return described(open_image(path)); }});
    }
    return std::make_unique<Playlist>(std::move(entries), settings, settings.location);
  }

 private:
  PendingFrame described(PendingFrame frame) const {
    auto& format = frame.format;
    format.levels = settings.levels(format, instrument_);
    format.instrument = instrument_.text;
    format.sensor_size = {format.width, format.height};
    return frame;
  }

  Instrument instrument_;
};

const Registration<SpiSource> registration;

}  // namespace
}  // namespace spi::gst
