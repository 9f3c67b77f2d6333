#include "instrument/tables.hpp"

#include "io/table.hpp"
#include "io/wavelengths.hpp"
#include "optics/unseen.hpp"

namespace spi {
namespace {

constexpr int longest_side = limits::side;

double wavelength(const Keys& keys, std::string_view key) { return keys.number(key, shortest_nm, longest_nm); }
double angle(const Keys& keys) { return keys.number("angle_deg", -360.0, 360.0); }

Sensor read_sensor(const Keys& keys) {
  Sensor sensor;
  if (keys.has("width") || keys.has("height"))
    sensor.size = {keys.number("width", 1, longest_side), keys.number("height", 1, longest_side)};
  sensor.levels.bit_depth = keys.optional("bit_depth", 1, 16);
  const double ceiling = (1 << sensor.levels.bit_depth.value_or(16)) - 1;
  sensor.levels.black = keys.optional("black_level", 0.0, ceiling - 1);
  sensor.levels.saturation = keys.optional("saturation_level", sensor.levels.black.value_or(0) + 1, ceiling + 1);
  return sensor;
}

Lenslets read_lenslets(const Keys& keys) {
  Lenslets lenslets{keys.number("rows", 1, 64), keys.number("columns", 1, 64),
                    keys.number("pitch_px", 1.0, 1.0 * longest_side),
                    keys.optional("tilt_deg", -45.0, 45.0).value_or(0)};
  const int snug = static_cast<int>(lenslets.pitch_px * std::cos(radians(lenslets.tilt_deg)));
  lenslets.subimage_px =
      keys.optional("subimage_px", 1, static_cast<int>(std::ceil(lenslets.pitch_px))).value_or(std::max(snug, 1));
  const auto point = [&](std::string_view key, const std::vector<double>& numbers) {
    if (numbers.size() != 2 || std::hypot(numbers[0], numbers[1]) > 2 * longest_side)
      keys.fail(key, "must hold [x, y] in pixels");
    return std::array{numbers[0], numbers[1]};
  };
  if (keys.has("center_px")) lenslets.center_px = point("center_px", keys.list("center_px"));
  if (keys.has("offsets_px")) {
    for (const auto& offset : keys.lists("offsets_px")) lenslets.offsets_px.push_back(point("offsets_px", offset));
    const int count = lenslets.rows * lenslets.columns;
    if (std::ssize(lenslets.offsets_px) != count)
      keys.fail("offsets_px", cat("must have one [x, y] for each of the ", count, " lenslets"));
  }
  return lenslets;
}

std::optional<Dispersion> read_dispersion(const Keys& instrument, bool along_columns) {
  const auto* first = along_columns ? "first_column_nm" : "first_row_nm";
  const auto* last = along_columns ? "last_column_nm" : "last_row_nm";
  const auto keys = instrument.child(along_columns ? "spectrograph" : "filter",
                                     {first, last, "between_nm", "fwhm_fraction", "fwhm_nm", "slant_px", "smile_px"});
  if (!keys) return std::nullopt;
  Dispersion dispersion{along_columns};
  auto& nm = dispersion.nm;
  if (keys->has("between_nm")) nm = keys->list("between_nm");
  nm.insert(nm.begin(), wavelength(*keys, first));
  nm.push_back(wavelength(*keys, last));
  if (nm.front() == nm.back()) keys->fail(last, cat("must differ from ", first));
  const auto turns_back = [&](double one, double next) { return (next - one) * (nm.back() - nm.front()) <= 0; };
  if (std::ranges::adjacent_find(nm, turns_back) != nm.end())
    keys->fail("between_nm", cat("must lead from ", first, " to ", last));
  dispersion.fwhm_fraction = keys->optional("fwhm_fraction", 0.0, 0.25).value_or(0);
  if (keys->has("fwhm_nm")) {
    if (keys->has("fwhm_fraction")) keys->fail("fwhm_nm", "replaces fwhm_fraction: give one or the other");
    dispersion.fwhm_nm =
        keys->table()["fwhm_nm"].is_array() ? keys->list("fwhm_nm") : std::vector{keys->number("fwhm_nm", 0.0, 1000.0)};
    if (std::ranges::any_of(dispersion.fwhm_nm, [](double width) { return width < 0 || width > 1000; }))
      keys->fail("fwhm_nm", "must hold widths from 0 to 1000");
  }
  dispersion.slant_px = keys->optional("slant_px", -1000.0, 1000.0).value_or(0);
  dispersion.smile_px = keys->optional("smile_px", -1000.0, 1000.0).value_or(0);
  return dispersion;
}

BandRange read_bands(const Keys& keys) {
  const BandRange bands{wavelength(keys, "first_nm"), wavelength(keys, "last_nm"),
                        keys.number<int>("count", 1, limits::bands)};
  if (bands.count > 1 && bands.first_nm == bands.last_nm) keys.fail("last_nm", "must differ from first_nm");
  return bands;
}

Retarder read_retarder(const Keys& keys) {
  Retarder plate{angle(keys)};
  if (keys.has("retardance_waves")) {
    for (const auto* key : {"material", "thickness_mm", "tolerance_mm"}) {
      if (keys.has(key)) keys.fail(key, "does not go with retardance_waves, which describes an achromatic plate");
    }
    plate.retardance_waves = keys.number("retardance_waves", 0.0, 1000.0);
    return plate;
  }
  std::vector<std::string_view> names;
  std::ranges::transform(materials(), std::back_inserter(names), &Material::name);
  plate.material = &materials()[keys.choice("material", names)];
  plate.thickness_mm = keys.number("thickness_mm", 1e-4, 100.0);
  plate.tolerance_mm = keys.optional("tolerance_mm", 0.0, plate.thickness_mm / 2).value_or(0.03 * plate.thickness_mm);
  return plate;
}

Polarizer read_polarizer(const Keys& keys) {
  Polarizer polarizer{keys.has("angle_deg") ? angle(keys) : 0,
                      keys.optional("max_transmittance", 1e-3, 1.0).value_or(1)};
  polarizer.min_transmittance = keys.optional("min_transmittance", 0.0, 0.99 * polarizer.max_transmittance).value_or(0);
  return polarizer;
}

/// The rows of a CSV file, with its columns in the order nm, m0..m3, x, y.
std::vector<std::vector<double>> rows_in(const Path& path) {
  auto table = read_table(path);
  std::vector<std::vector<double>> columns;
  std::vector<std::size_t> order;
  for (const std::string_view name : {"m0", "m1", "m2", "m3", "x", "y"}) {
    const auto found = std::ranges::find_if(
        table.names, [&](const std::string& each) { return !each.empty() && split(each, " _([").front() == name; });
    if (found != table.names.end()) order.push_back(found - table.names.begin());
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (std::ranges::count(order, column) == 0)
      columns.push_back(columns.empty()
                            ? unit_of(table.columns[column], table.names[column]).centers(table.columns[column])
                            : table.columns[column]);
  }
  if (columns.size() != 1 && !order.empty())
    throw Error(Fault::settings, path.string(),
                " must have the columns wavelength, m0, m1, m2, m3, and optionally x and y");
  for (const auto column : order) columns.push_back(table.columns[column]);

  std::vector<std::vector<double>> rows(columns.front().size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& column : columns) rows[row].push_back(column[row]);
  }
  return rows;
}

MeasuredRows read_measured_rows(const Keys& keys, const std::optional<Path>& folder) {
  if (keys.has("retarder") || keys.has("polarizer"))
    keys.fail("rows", "replaces retarders and polarizer: give one or the other");
  const bool in_a_file = folder && keys.table()["rows"].is_string();
  const auto rows =
      in_a_file ? keys.checked("rows", [&] { return rows_in(*folder / keys.text("rows")); }) : keys.lists("rows");
  for (const auto& row : rows) {
    if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); }))
      keys.fail("rows", "must hold only finite numbers");
    if ((row.size() != 5 && row.size() != 7) || row.size() != rows.front().size() || row[0] <= 0 || row[1] <= 0) {
      keys.fail("rows", "must hold wavelength, m0, m1, m2, m3 and optionally x and y, with wavelength and m0 above 0");
    }
  }
  return keys.checked("rows", [&] { return MeasuredRows(rows); });
}

Modulator read_modulator(const Keys& keys, const std::optional<Path>& folder) {
  Modulator modulator;
  modulator.assume = static_cast<Assumption>(keys.choice("assume", assumption_names));
  for (const auto& plate :
       keys.children("retarder", {"material", "thickness_mm", "tolerance_mm", "retardance_waves", "angle_deg"})) {
    modulator.retarders.push_back(read_retarder(plate));
  }
  if (modulator.retarders.size() > 8) keys.fail("retarder", "lists more than the limit of 8 plates");
  if (const auto table = keys.child("polarizer", {"angle_deg", "max_transmittance", "min_transmittance"}))
    modulator.polarizer = read_polarizer(*table);
  if (keys.has("rows")) modulator.measured = read_measured_rows(keys, folder);
  return modulator;
}

PixelFile read_pixel_file(const Keys& keys, const std::optional<Path>& folder) {
  const auto path = folder ? absolute(*folder / keys.text("pixels")).lexically_normal().string() : keys.text("pixels");

  return {path, keys.optional<std::uint32_t>("pixels_crc32", 0, UINT32_MAX)};
}

MosaicPattern read_mosaic(const Keys& keys) {
  const auto pattern = keys.text("pattern");
  const auto color = keys.text("color");
  keys.checked("pattern", [&] { return MosaicPattern::parse(pattern, ""); });
  return keys.checked("color", [&] { return MosaicPattern::parse(pattern, color); });
}

}  // namespace

Instrument read_tables(const toml::table& document, const std::string& name, const std::optional<Path>& folder) {
  if (document["version"].value_or(0) > instrument_format_version) {
    throw Error(Fault::settings, name, " has version ", document["version"], ", and this gst-spi reads up to ",
                instrument_format_version, ". Upgrade gst-spi.");
  }
  const Keys keys(document, name, "",
                  {"version", "sensor", "lenslets", "filter", "spectrograph", "bands", "modulator", "mosaic"});
  keys.optional("version", 1, instrument_format_version);
  Instrument instrument;
  if (const auto table = keys.child("sensor", {"width", "height", "bit_depth", "black_level", "saturation_level"}))
    instrument.sensor = read_sensor(*table);
  if (const auto table =
          keys.child("lenslets", {"rows", "columns", "pitch_px", "tilt_deg", "subimage_px", "center_px", "offsets_px"}))
    instrument.lenslets = read_lenslets(*table);
  instrument.filter = read_dispersion(keys, false);
  instrument.spectrograph = read_dispersion(keys, true);
  if (instrument.spectrograph && (instrument.filter || instrument.lenslets))
    keys.fail("spectrograph", "does not go with [lenslets] or [filter]: give one kind of spectrometer");
  if (const auto table = keys.child("bands", {"first_nm", "last_nm", "count"})) instrument.bands = read_bands(*table);
  if (const auto table = keys.child("modulator", {"assume", "retarder", "polarizer", "rows"}))
    instrument.modulator = read_modulator(*table, folder);
  if (const auto table = keys.child("mosaic", {"pattern", "color", "pixels", "pixels_crc32"})) {
    instrument.mosaic = read_mosaic(*table);
    if (table->has("pixels")) instrument.pixel_file = read_pixel_file(*table, folder);
  }
  return instrument;
}

}  // namespace spi
