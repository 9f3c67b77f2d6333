// spisrc num-buffers=100 ! remap ! stokesdemod ! stokesviz ! videoconvert ! autovideosink sync=false
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/image_file.hpp"
#include "io/sequence.hpp"
#include "sensor/camera/camera.hpp"
#include "sensor/dump.hpp"
#include "sim/simulation.hpp"

namespace spi::gst {
namespace {

struct SpiSourceSettings : SensorSettings, Playback, SimulationOptions, CameraOptions {
  SpiSourceSettings() { interfaces = default_interfaces(); }

  std::string location;

  bool simulates() const { return location.empty() && camera_name.empty(); }
  bool simulates(SimulatedScene wanted) const { return simulates() && scene == wanted; }
  bool opens_a_camera() const { return !camera_name.empty(); }
};

/// Each source of frames has properties that the others ignore.
void name_purposes(Properties<SpiSourceSettings>& table) {
  using Own = const SpiSourceSettings&;
  using enum SimulatedScene;
  table
      .only_for("the simulator", [](Own own) { return own.simulates(); },
                {"scene", "flaws", "speckle", "noise", "seed", "overwrite"})
      .only_for("the simulator", [](Own own) { return own.simulates() || (own.opens_a_camera() && own.live); },
                {"is-live"})
      .only_for("a simulated board",
                [](Own own) { return own.simulates(white) || own.simulates(texture) || own.simulates(lines); },
                {"polarization"})
      .only_for("the simulated chart or board",
                [](Own own) { return own.simulates(chart) || own.simulates(white) || own.simulates(texture); },
                {"lamp"})
      .only_for("the simulator's scene=lines", [](Own own) { return own.simulates(lines); }, {"lines"})
      .only_for("the simulator's scene=ground-glass", [](Own own) { return own.simulates(ground_glass); },
                {"distance", "target-material", "ground-material", "shapes"})
      .only_for("a simulated instrument", [](Own own) { return own.simulates() && own.scene != ground_glass; },
                {"built-location"})
      .only_for("a camera", [](Own own) { return own.opens_a_camera(); },
                {"interfaces", "offset-x", "offset-y", "exposure", "gain", "features"})
      .only_for("a camera or a headerless dump", [](Own own) { return !own.simulates(); }, {"pixel-format"})
      .only_for("a camera or a headerless dump",
                [](Own own) { return own.opens_a_camera() || (!own.simulates() && !own.pixel_format.empty()); },
                {"width", "height"})
      .only_for("files or the simulator", [](Own own) { return !own.opens_a_camera(); }, {"start-index", "stop-index"})
      .only_for("files", [](Own own) { return !own.location.empty(); }, {"loop"});
}

/// Adds what the user knows to frames that say little of themselves.
class Described : public FrameSource {
 public:
  Described(std::unique_ptr<FrameSource> frames, SensorSettings settings, Instrument named)
      : frames_(std::move(frames)), settings_(std::move(settings)), named_(std::move(named)) {}

  Timeline timeline() const override { return frames_->timeline(); }
  void seek(std::int64_t time) override { frames_->seek(time); }

  std::optional<PendingFrame> next(const Job& job) override {
    auto frame = frames_->next(job);
    if (!frame) return frame;
    auto& format = frame->format;
    const auto& [instrument, text] = described_.get({format.instrument}, [&] {
      const auto both = merged(parse_instrument(format.instrument), named_);
      return std::pair(both, text_of(both));
    });
    format.levels = settings_.levels(format, instrument);
    format.instrument = text;
    if (!format.sensor_size) format.sensor_size = {format.width, format.height};
    return frame;
  }

 private:
  std::unique_ptr<FrameSource> frames_;
  SensorSettings settings_;
  Instrument named_;
  Cache<std::pair<Instrument, std::string>, std::string> described_;
};

class SpiSource : public With<Source, SpiSourceSettings> {
 public:
  static About about() {
    return {"spisrc",
            "Frame source",
            "Gives sensor frames from a simulated instrument, from files or from a GenICam camera",
            {},
            {{Media::video}, {Pixels::gray16_le, Pixels::gray8, Pixels::rgb, Pixels::rgba64_le}}};
  }

  static Properties<Settings> properties() {
    const std::vector<Choice> surfaces{{"ink", "Dark"},
                                       {"paper", "Bright, and depolarizing"},
                                       {"wood", "Middling, with a figure"},
                                       {"steel", "Middling, and keeps polarization"}};
    Properties<Settings> table;
    table.add("location", &Settings::location,
              "An image, a numbered pattern such as raw/%03d.png, a glob or a folder; without it or camera-name, the "
              "camera is simulated");
    SensorSettings::add_to(table);
    add_playback(table);
    table.add("camera-name", &Settings::camera_name, "A GenICam camera's name, or auto for the only one")
        .add("interfaces", &Settings::interfaces,
             "Where to look for cameras: any of gige (which broadcasts), usb and fake. GST_SPI_CAMERA_INTERFACES sets "
             "the default")
        .add("pixel-format", &Settings::pixel_format,
             "A GenICam name such as Mono12p: for a camera, or to read location= as a headerless dump")
        .add("width", &Settings::width, "Of a dump's frames or the camera's region, in pixels; 0 keeps the camera's", 0,
             limits::side)
        .add("height", &Settings::height, "Of a dump's frames or the camera's region, in pixels; 0 keeps the camera's",
             0, limits::side)
        .add("offset-x", &Settings::offset_x, "Of the camera's region, in pixels", 0, limits::side)
        .add("offset-y", &Settings::offset_y, "Of the camera's region, in pixels", 0, limits::side)
        .add("exposure", &Settings::exposure, "In microseconds; -1 keeps the camera's", -1, 1e8)
        .add("gain", &Settings::gain, "In dB; -1 keeps the camera's", -1, 500)
        .add("features", &Settings::features, "GenICam features to set last, as in \"ReverseX=true TriggerMode=On\"")
        .add("scene", &Settings::scene, "What to simulate",
             {{"chart", "A moving color chart behind polarizers"},
              {"ground-glass", "A mosaic camera looking at targets through ground glass"},
              {"dark", "Darkness"},
              {"white", "A white board, in the state that polarization= gives"},
              {"texture", "A gray, random pattern"},
              {"lines", "A board lit by the spectral lines that lines= gives"}})
        .add("lamp", &Settings::lamp, "What lights the simulated chart or board",
             {{"even", "The same at all wavelengths"},
              {"halogen", "A filament at 3000 K"},
              {"daylight", "The sun through air"},
              {"led", "A white LED"},
              {"fluorescent", "A triphosphor tube"}})
        .add("polarization", &Settings::polarization,
             "Of the simulated board: a polarizer's angle in degrees, right, left, unpolarized, or S0,S1,S2,S3")
        .add("lines", &Settings::lines,
             "Simulated lines in nm, such as 450,532; 550/10 is a band-pass 10 nm wide, and hg a mercury lamp")
        .add("flaws", &Settings::flaws,
             "Which flawed copy of the instrument to simulate, with misplaced optics and an uneven sensor; 0 is a "
             "perfect one",
             0, G_MAXINT)
        .add("built-location", &Settings::built_location,
             "Where to write the instrument file of that copy, to check a calibration by")
        .add("distance", &Settings::distance, "From the simulated ground glass to the target, in mm", 0, 500)
        .add("target-material", &Settings::target_material, "Of the target behind the ground glass", surfaces)
        .add("ground-material", &Settings::ground_material, "Of what the target lies on", surfaces)
        .add("shapes", &Settings::shapes, "Of the targets behind the ground glass",
             {{"scribbles", "Random strokes"}, {"letters", "Letters and digits"}})
        .add("training-location", &Settings::training_location,
             "A folder in which to write the ground-glass frames and their targets, for gst-spi train")
        .add("speckle", &Settings::speckle, "The contrast of simulated speckle, which differs from lenslet to lenslet",
             0, 1)
        .add("noise", &Settings::noise,
             "Simulated shot noise at full scale, as a fraction of it; read noise is a tenth of that", 0, 1)
        .add("seed", &Settings::seed, "Seed of the simulated noise", 0, G_MAXINT)
        .add("is-live", &Settings::live, "Simulate at the clock's pace, skipping the frames that the pipeline misses")
        .add("truth-location", &Settings::truth_location,
             "Where to write the simulated scene's true cubes, such as truth-%05d.hdr")
        .add("overwrite", &Settings::overwrite, overwrite_blurb);
    name_purposes(table);
    return table;
  }

  std::unique_ptr<FrameSource> open() override {
    const bool simulated = settings.simulates();
    context().log(simulated ? "simulates" : cat("opens ", settings.location, settings.camera_name));
    const auto instrument =
        load_instrument(!simulated || !settings.instrument.empty() || settings.scene == SimulatedScene::ground_glass
                            ? settings.instrument
                            : "mini-orrisp-dual");
    const auto clock = [this] { return context().running_time(); };
    if (!settings.skip_done.empty() && settings.location.empty())
      throw Error(Fault::settings, "skip-done= needs location=.");
    if (simulated)
      return std::make_unique<Simulation>(instrument, settings.levels({}, instrument), settings, settings, clock);
    if (!settings.truth_location.empty() || !settings.training_location.empty())
      throw Error(Fault::settings,
                  "Only simulated frames have a truth. Leave out truth-location= and training-location=.");
    if (!settings.location.empty() && !settings.camera_name.empty())
      throw Error(Fault::settings, "Set either location= or camera-name=, not both.");
    const CameraHooks hooks{clock, [this](const Losses& losses) { report(losses); },
                            [this](const std::string& text) { context().warn(text); }};
    auto frames = settings.location.empty() ? open_camera(settings, settings.rate, instrument, hooks) : open_files();
    return std::make_unique<Described>(std::move(frames), settings, instrument);
  }

 private:
  std::unique_ptr<FrameSource> open_files() const {
    const auto& location = settings.location;
    std::vector<Playlist::Entry> entries;
    if (settings.pixel_format.empty()) {
      for (const auto& file : list_files(location, image_extensions))
        entries.push_back({file.number, [path = file.path] { return open_image(path); }});
    } else {
      entries = frames_in_dumps(list_files(location, dump_extensions), settings.pixel_format, settings.width,
                                settings.height);
    }
    return std::make_unique<Playlist>(std::move(entries), settings, location);
  }

  void report(const Losses& losses) const {
    context().warn(
        "The camera's frames are being lost: the pipeline is too slow for it, or the link is. The spisrc messages "
        "count them.");
    context().post({{"dropped", losses.dropped}, {"incomplete", losses.incomplete}});
  }
};

const Registration<SpiSource> spisrc_registration;

}  // namespace
}  // namespace spi::gst
