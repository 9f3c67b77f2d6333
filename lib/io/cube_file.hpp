#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "cube/frame.hpp"
#include "io/files.hpp"
#include "io/samples.hpp"

namespace spi {

enum class BandAxis { automatic, first, last };

/// What the user says of a file that does not say it itself.
struct CubeHints {
  std::string wavelengths = {};  // a list or a file
  std::string fwhm = {};
  BandAxis band_axis = BandAxis::automatic;
};

/// A cube whose header has been read and checked.
struct CubeFile {
  Format format;
  Stamp stamp;  // only files of ours have a time
  std::function<void(CubeSpan, const RowStep&)> reader;
  SharedErrorBars errors = {};

  void read(CubeSpan cube, const RowStep& finish = {}) const { reader(cube, finish); }
};

inline constexpr std::array<std::string_view, 5> cube_extensions{".hdr", ".tif", ".tiff", ".npy", ".csv"};

/// Opens ENVI (by its header or its data), TIFF, NumPy, or a table of spectra.
CubeFile open_cube(const Path& path, const CubeHints& hints = {});

/// Refuses a name that is taken, or that tells no format.
void check_frame_writable(const Path& path, bool overwrite);

/// Writes a cube as ENVI, TIFF or NumPy, or a picture as TIFF or PNG, by the extension. The file appears last, after
/// its data file or sidecar.
void write_frame(const Path& path, const Frame& frame, bool overwrite);

}  // namespace spi
