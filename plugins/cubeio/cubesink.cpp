// spisrc num-buffers=3 ! remap ! stokesdemod ! cubesink location=scene-%05d.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/recorder.hpp"

namespace spi::gst {
namespace {

struct CubeSinkSettings {
  std::string location;
  bool overwrite = false;
};

class CubeSink : public With<Sink, CubeSinkSettings> {
 public:
  static About about() {
    Port input = any_cubes;
    input.media.push_back(Media::video);
    input.pixels = sensor_frames.pixels;
    input.pixels.insert(input.pixels.end(), {Pixels::rgb, Pixels::bgrx, Pixels::rgba64_le, Pixels::bgr, Pixels::rgbx,
                                             Pixels::rgba, Pixels::bgra, Pixels::rgba64_be, Pixels::argb64});
    return {"cubesink", "Cube sink", "Writes cubes and sensor frames as files that cubesrc and spisrc restore whole",
            input};
  }

  static Properties<Settings> properties() {
    return Properties<Settings>()
        .add("location", &Settings::location,
             "A name ending in .hdr, .tif or .npy for cubes, or .tif or .png for frames; %05d stands for the frame's "
             "number")
        .add("overwrite", &Settings::overwrite, overwrite_blurb);
  }

  void prepare() override {
    if (settings.location.empty()) throw Error(Fault::settings, "cubesink has no file to write. Set location=.");
    recorder_.emplace(settings.location, settings.overwrite);
  }

  void consume(const Frame& input) override {
    if (input.lost_errors()) context().warn(lost_error_bars);
    recorder_->write(input);
  }

 private:
  std::optional<Recorder> recorder_;
};

const Registration<CubeSink> cubesink_registration;

}  // namespace
}  // namespace spi::gst
