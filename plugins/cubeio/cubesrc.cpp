// cubesrc location=vendor.hdr ! stokesdemod instrument=rig.toml ! cubesink location=stokes.hdr
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "io/cube_file.hpp"
#include "io/sequence.hpp"

namespace spi::gst {
namespace {

struct CubeSourceSettings : Playback, CubeHints {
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
    add_playback(table);
    return table;
  }

  std::unique_ptr<FrameSource> open() override {
    if (settings.location.empty()) throw Error(Fault::settings, "cubesrc has no file to read. Set location=.");
    std::vector<Playlist::Entry> entries;
    for (const auto& file : list_files(settings.location, cube_extensions)) {
      entries.push_back(
          {file.number, [this, path = file.path] {
             auto cube = open_cube(path, settings);
             return PendingFrame{cube.format, [read = cube.read](Frame& frame) { read(frame.cube()); }, cube.stamp};
           }});
    }
    return std::make_unique<Playlist>(std::move(entries), settings, settings.location);
  }
};

const Registration<CubeSource> registration;

}  // namespace
}  // namespace spi::gst
