// cubesrc location=vendor.hdr ! stokesdemod instrument=rig.toml ! cubesink location=stokes.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/cube_file.hpp"
#include "io/sequence.hpp"
#include "reference/cube_leveler.hpp"

namespace spi::gst {
namespace {

struct CubeSourceSettings : Playback, CubeHints, ReferenceFiles {
  std::string location;
};

class CubeSource : public With<Source, CubeSourceSettings> {
 public:
  static About about() {
    return {
        "cubesrc", "Cube source", "Reads cubes from ENVI, TIFF and NumPy files, and spectra from CSV", {}, any_cubes};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table.add("location", &Settings::location, "A file, a numbered pattern such as cube-%05d.hdr, a glob or a folder")
        .add("wavelengths", &Settings::wavelengths,
             "Band centers, as a list or a file: nm if above 100, else micrometers")
        .add("fwhm", &Settings::fwhm,
             "Band widths, as one number, a list or a file: in the unit of wavelengths=, else nm")
        .add("band-axis", &Settings::band_axis, "Which axis of a NumPy array holds the bands",
             {{"auto", "The one that matches wavelengths="}, {"first", "[band][y][x]"}, {"last", "[y][x][band]"}});
    add_references(table);
    add_playback(table);
    return table;
  }

  std::unique_ptr<FrameSource> open() override {
    if (settings.location.empty()) throw Error(Fault::settings, "cubesrc has no file to read. Set location=.");
    std::vector<Playlist::Entry> entries;
    for (const auto& file : list_files(settings.location, cube_extensions)) {
      entries.push_back({file.number, [this, path = file.path] { return open_frame(path); }});
    }
    return std::make_unique<Playlist>(std::move(entries), settings, settings.location);
  }

 private:
  PendingFrame open_frame(const Path& path) {
    auto cube = open_cube(path, settings);
    std::shared_ptr<const CubeLeveler> leveler;
    if (settings.any()) {
      leveler = leveler_.get({cube.format}, [&] {
        const auto references = References::for_cubes(settings, cube.format, settings, context().job());
        context().post({{"defects", references.defects.count()}});
        return std::make_shared<const CubeLeveler>(references, cube.format);
      });
    }
    return {leveler ? leveler->output() : cube.format,
            [leveler, cube](Frame& frame) {
              cube.read(frame.cube(), leveler ? std::bind_front(&CubeLeveler::level, leveler) : RowStep());
            },
            cube.stamp};
  }

  Remembered<std::shared_ptr<const CubeLeveler>, Format> leveler_;
};

const Registration<CubeSource> registration;

}  // namespace
}  // namespace spi::gst
