#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "cube/format.hpp"
#include "mosaic/pattern.hpp"
#include "optics/dispersion.hpp"

namespace spi {

struct Sensor {
  std::optional<std::array<int, 2>> size = {};
  Levels levels = {};
};

struct Lenslets {
  int rows = 0;
  int columns = 0;
  double pitch_px = 0;
  double tilt_deg = 0;
  int subimage_px = 0;
  std::optional<std::array<double, 2>> center_px = {};  // the sensor's centre if absent
  std::vector<std::array<double, 2>> offsets_px = {};   // for each lenslet, row by row
};

/// Where a mosaic's pixels' calibration is kept. It is too large to travel with a stream.
struct PixelFile {
  std::string path;
  std::optional<std::uint32_t> checksum;
};

struct BandRange {
  double first_nm = 0;
  double last_nm = 0;
  int count = 0;
};

/// An instrument file. Each element needs only the tables that it uses.
struct Instrument {
  std::string text;  // TOML that can travel in caps: it names no file but `pixel_file`, by its whole path
  std::optional<Sensor> sensor;
  std::optional<Lenslets> lenslets;
  std::optional<Dispersion> filter;  // these two do not know the sensor's size
  std::optional<Dispersion> spectrograph;
  std::optional<BandRange> bands;
  std::optional<Modulator> modulator;
  std::optional<MosaicPattern> mosaic;
  std::optional<PixelFile> pixel_file;
};

/// The stream's instrument, with its tables replaced by those of the file or built-in instrument at `location`. Either
/// may be empty.
Instrument load_instrument(const std::string& location, const std::string& stream_text = "");

/// Refuses an instrument that does not give it.
std::array<int, 2> sensor_size(const Instrument& instrument);

[[noreturn]] void refuse_missing_table(const Instrument& instrument, std::string_view name);

template <class Table>
const Table& need(const Instrument& instrument, std::optional<Table> Instrument::*table, std::string_view name) {
  const auto& found = instrument.*table;
  if (!found) refuse_missing_table(instrument, name);
  return *found;
}

}  // namespace spi
