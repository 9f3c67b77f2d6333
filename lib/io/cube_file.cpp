#include "io/cube_file.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/envi.hpp"
#include "io/error_file.hpp"
#include "io/image_file.hpp"
#include "io/metadata.hpp"
#include "io/npy.hpp"
#include "io/samples.hpp"
#include "io/table.hpp"
#include "io/tiff.hpp"
#include "io/wavelengths.hpp"

namespace spi {
namespace {

bool is_tiff(std::string_view extension) { return extension == ".tif" || extension == ".tiff"; }

/// The second file that stands beside the one that the user names.
Path companion_of(Path path) {
  return extension_of(path) == ".hdr" ? path.replace_extension(".img") : sidecar_of(path);
}

CubeFile open_spectra(const Path& path) {
  auto table = read_table(path);
  if (table.columns.size() < 2) {
    throw Error(Fault::reading, path.string(),
                " has one column. A table of spectra has wavelengths, then one or more spectra.");
  }
  const auto named = std::ranges::find_if(table.names, [](const std::string& name) {
    return name.find("wavelength") != std::string::npos || name.starts_with("lambda") || name == "nm";
  });
  const auto column = named == table.names.end() ? 0 : named - table.names.begin();
  CubeFile file;
  file.format = spectral_format(static_cast<double>(table.columns.size() - 1), 1,
                                static_cast<double>(table.columns[0].size()), path);
  file.format.wavelengths = unit_of(table.columns[column], table.names[column]).centers(table.columns[column]);
  table.columns.erase(table.columns.begin() + column);
  // Spectrometers number their detector's pixels in a column before the wavelengths.
  if (column == 1 && table.columns.size() > 1 &&
      (table.names[0].starts_with("pix") || table.names[0].starts_with("index"))) {
    table.columns.erase(table.columns.begin());
    --file.format.width;
  }
  file.reader = [spectra = std::move(table.columns)](CubeSpan cube, const RowStep& finish) {
    for (int band = 0; band < cube.count; ++band) {
      for (int x = 0; x < cube.width; ++x) cube.plane(band)[x] = static_cast<float>(spectra[x][band]);
    }
    finish_rows(cube, finish);
  };
  return file;
}

CubeFile open_array(const Path& path, BandAxis axis, std::size_t bands) {
  const auto sidecar = read_sidecar(companion_of(path));
  auto file = extension_of(path) == ".npy" ? open_npy(path, sidecar ? BandAxis::first : axis, bands) : open_tiff(path);
  if (sidecar) restore_metadata(*sidecar, file.format, file.stamp, companion_of(path));
  return file;
}

}  // namespace

CubeFile open_cube(const Path& path, const CubeHints& hints) {
  const auto centers = list_or_file(hints.wavelengths, "wavelengths", 0);
  const auto widths = list_or_file(hints.fwhm, "fwhm", 1);
  const auto extension = extension_of(path);
  const bool table = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  const bool array = extension == ".npy" || is_tiff(extension);
  auto file = table   ? open_spectra(path)
              : array ? open_array(path, hints.band_axis, centers.values.size())
                      : open_envi(path);

  auto& format = file.format;
  const auto unit = unit_of(centers.values, centers.label);
  if (!centers.values.empty()) format.wavelengths = unit.centers(centers.values);
  if (!widths.values.empty())
    format.fwhm = unit_named_in(widths.label).value_or(unit).widths(widths.values, format.wavelengths);
  if (format.fwhm.size() == 1) format.fwhm.assign(format.bands, format.fwhm.front());
  validate(format, path.string());
  if (format.error_bars)
    file.errors = open_error_file(array || extension == ".hdr" ? path : Path(path).replace_extension(".hdr"), format);
  return file;
}

void check_frame_writable(const Path& path, bool overwrite) {
  const auto extension = extension_of(path);
  if (extension != ".hdr" && extension != ".npy" && extension != ".png" && !is_tiff(extension)) {
    throw Error(Fault::settings, "Cannot tell a format from the name ", path.string(),
                ". End it in .hdr (ENVI), .tif or .npy for cubes, or in .tif or .png for sensor frames.");
  }
  check_writable(path, overwrite);
  check_writable(companion_of(path), overwrite);
  check_writable(error_file_of(path), overwrite);
}

void write_frame(const Path& path, const Frame& frame, bool overwrite) {
  check_frame_writable(path, overwrite);
  const auto extension = extension_of(path);
  const bool picture = frame.format.media == Media::video;
  if (!is_tiff(extension) && picture != (extension == ".png")) {
    throw Error(Fault::settings, path.string(),
                picture ? " would be a cube, but these are sensor frames. End the name in .tif or .png to record them, "
                          "or put remap or polardemosaic before cubesink."
                        : " cannot hold a cube. End the name in .hdr, .tif or .npy, or put stokesviz before cubesink.");
  }
  NewFile named(path, overwrite);
  NewFile companion(companion_of(path), overwrite);
  if (extension == ".hdr") named.write(envi_header(frame.format, frame.stamp));
  if (extension == ".npy") write_npy(named, frame);
  if (extension == ".png") named.write(png_of(frame));
  if (is_tiff(extension)) write_tiff(named, frame);
  if (extension == ".hdr") {
    companion.write(bytes_of(frame.cube()));
  } else {
    companion.write(sidecar_text(frame.format, frame.stamp));
  }
  if (frame.errors) {
    NewFile errors(error_file_of(path), overwrite);
    write_error_file(errors, *frame.errors);
    errors.commit();
  } else {
    std::error_code ignored;
    remove(error_file_of(path), ignored);  // it was the replaced cube's
  }
  companion.commit();
  named.commit();
}

}  // namespace spi
