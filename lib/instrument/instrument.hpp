#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "cube/format.hpp"
#include "mosaic/pattern.hpp"
#include "optics/modulator.hpp"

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

/// The variable filter on the sensor.
struct VariableFilter {
  double first_row_nm = 0;
  double last_row_nm = 0;
  double fwhm_fraction = 0;
};

struct BandRange {
  double first_nm = 0;
  double last_nm = 0;
  int count = 0;
};

/// An instrument file. Each element needs only the tables that it uses.
struct Instrument {
  std::string text;  // TOML that names no other file, so that it can travel in caps
  std::optional<Sensor> sensor;
  std::optional<Lenslets> lenslets;
  std::optional<VariableFilter> filter;
  std::optional<BandRange> bands;
  std::optional<Modulator> modulator;
  std::optional<MosaicPattern> mosaic;
};

/// The stream's instrument, with its tables replaced by those of the file or built-in instrument at `location`. Either
/// may be empty.
Instrument load_instrument(const std::string& location, const std::string& stream_text = "");

/// The instrument's text with these plates' thicknesses and tolerances.
std::string with_plates(const Instrument& instrument, const std::vector<Retarder>& plates);

[[noreturn]] void refuse_missing_table(const Instrument& instrument, std::string_view name);

template <class Table>
const Table& need(const Instrument& instrument, std::optional<Table> Instrument::*table, std::string_view name) {
  const auto& found = instrument.*table;
  if (!found) refuse_missing_table(instrument, name);
  return *found;
}

}  // namespace spi
