#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "cube/format.hpp"
#include "optics/dispersion.hpp"
#include "optics/mosaic_pattern.hpp"

namespace spi {

struct Sensor {
  std::optional<std::array<int, 2>> size = {};
  Levels levels = {};

  bool operator==(const Sensor&) const = default;
};

struct Lenslets {
  int rows = 0;
  int columns = 0;
  double pitch_px = 0;
  double tilt_deg = 0;
  int subimage_px = 0;
  std::optional<std::array<double, 2>> center_px = {};  // the sensor's centre if absent
  std::vector<std::array<double, 2>> offsets_px = {};   // for each lenslet, row by row

  bool operator==(const Lenslets&) const = default;
};

/// Where a mosaic's pixels' calibration is kept. It is too large to travel with a stream.
struct PixelFile {
  std::string path;
  std::optional<std::uint32_t> checksum;

  bool operator==(const PixelFile&) const = default;
};

struct BandRange {
  double first_nm = 0;
  double last_nm = 0;
  int count = 0;

  bool operator==(const BandRange&) const = default;
};

/// An instrument file. Each element needs only the tables that it uses.
struct Instrument {
  std::optional<Sensor> sensor;
  std::optional<Lenslets> lenslets;
  std::optional<Dispersion> filter;  // these two do not know the sensor's size
  std::optional<Dispersion> spectrograph;
  std::optional<BandRange> bands;
  std::optional<Modulator> modulator;
  std::optional<MosaicPattern> mosaic;
  std::optional<PixelFile> pixel_file;

  bool operator==(const Instrument&) const = default;
};

/// From a file or a built-in name; an empty location gives an empty instrument.
Instrument read_instrument(const std::string& location);

/// From a stream's TOML. It opens no file.
Instrument parse_instrument(const std::string& text);

/// `base`, with its tables replaced by those that `replacements` has.
Instrument merged(Instrument base, const Instrument& replacements);

/// The stream's instrument, with its tables replaced by those at `location`. Either may be empty.
inline Instrument load_instrument(const std::string& location, const std::string& stream_text = "") {
  return merged(parse_instrument(stream_text), read_instrument(location));
}

/// TOML that can travel in caps, since it names no file but `pixel_file`. With `rows_file`, it names that file in place
/// of the modulator's plates and rows.
std::string text_of(const Instrument& instrument, const std::string& rows_file = "");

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
