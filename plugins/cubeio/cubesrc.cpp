// cubesrc location=vendor.hdr ! stokesdemod instrument=rig.toml ! cubesink location=stokes.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/cube_file.hpp"
#include "io/sequence.hpp"
#include "sensor/cube_leveler.hpp"

namespace spi::gst {
namespace {

struct CubeSourceSettings : Playback, CubeHints, ReferenceFiles {
  std::string location;
};

bool may_name_arrays(const CubeSourceSettings& settings) {
  const auto extension = extension_of(settings.location);
  return extension == ".npy" || std::ranges::count(cube_extensions, extension) == 0;
}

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
    return table.only_for("NumPy arrays", may_name_arrays, {"band-axis"});
  }

  std::unique_ptr<FrameSource> open() override {
    if (settings.location.empty()) throw Error(Fault::settings, "cubesrc has no file to read. Set location=.");
    std::vector<Playlist::Entry> entries;
    for (const auto& file : list_files(settings.location, cube_extensions)) {
      entries.push_back({file.number, [this, path = file.path] { return open_frame(path); }});
    }
    context().log(cat("reads ", entries.size(), " files"));
    return std::make_unique<Playlist>(std::move(entries), settings, settings.location);
  }

 private:
  PendingFrame open_frame(const Path& path) {
    auto cube = open_cube(path, settings);
    std::shared_ptr<const CubeLeveler> leveler;
    if (settings.any()) {
      leveler = leveler_.get({without_notes(cube.format)}, [&] {
        const auto references = References::for_cubes(settings, cube.format, settings, context().job());
        context().post({{"defects", references.defects.count()}});
        return std::make_shared<const CubeLeveler>(references, without_notes(cube.format));
      });
    }
    return {leveler ? with_notes(leveler->output(), cube.format.notes) : cube.format,
            [leveler, cube](Frame& frame) {
              cube.read(frame.cube(), leveler ? std::bind_front(&CubeLeveler::level, leveler) : RowStep());
              frame.errors = cube.errors;
            },
            cube.stamp};
  }

  Cache<std::shared_ptr<const CubeLeveler>, Format> leveler_;
};

const Registration<CubeSource> cubesrc_registration;

}  // namespace
}  // namespace spi::gst
