// An instrument's structs as TOML, in the keys that tables.cpp reads.
#include <sstream>

#include "instrument/tables.hpp"
#include "optics/unseen.hpp"

namespace spi {
namespace {

template <class Items>
toml::array array_of(const Items& items) {
  toml::array array;
  for (const auto& item : items) {
    if constexpr (std::ranges::range<decltype(item)>) {
      array.push_back(array_of(item));
    } else {
      array.push_back(item);
    }
  }
  return array;
}

toml::table table_of(const Sensor& sensor) {
  toml::table table;
  if (sensor.size) table = toml::table{{"width", (*sensor.size)[0]}, {"height", (*sensor.size)[1]}};
  if (const auto bits = sensor.levels.bit_depth) table.insert("bit_depth", *bits);
  if (const auto count = sensor.levels.black) table.insert("black_level", *count);
  if (const auto count = sensor.levels.saturation) table.insert("saturation_level", *count);
  return table;
}

toml::table table_of(const Lenslets& lenslets) {
  toml::table table{{"rows", lenslets.rows},
                    {"columns", lenslets.columns},
                    {"pitch_px", lenslets.pitch_px},
                    {"tilt_deg", lenslets.tilt_deg},
                    {"subimage_px", lenslets.subimage_px}};
  if (lenslets.center_px) table.insert("center_px", array_of(*lenslets.center_px));
  if (!lenslets.offsets_px.empty()) table.insert("offsets_px", array_of(lenslets.offsets_px));
  return table;
}

toml::table table_of(const Dispersion& dispersion) {
  const auto& nm = dispersion.nm;
  toml::table table{{dispersion.along_columns ? "first_column_nm" : "first_row_nm", nm.front()},
                    {dispersion.along_columns ? "last_column_nm" : "last_row_nm", nm.back()}};
  if (nm.size() > 2) table.insert("between_nm", array_of(std::span(nm).subspan(1, nm.size() - 2)));
  if (!dispersion.fwhm_nm.empty()) {
    table.insert("fwhm_nm", array_of(dispersion.fwhm_nm));
  } else if (dispersion.fwhm_fraction != 0) {
    table.insert("fwhm_fraction", dispersion.fwhm_fraction);
  }
  if (dispersion.slant_px != 0) table.insert("slant_px", dispersion.slant_px);
  if (dispersion.smile_px != 0) table.insert("smile_px", dispersion.smile_px);
  return table;
}

toml::table table_of(const BandRange& bands) {
  return toml::table{{"first_nm", bands.first_nm}, {"last_nm", bands.last_nm}, {"count", bands.count}};
}

toml::table table_of(const Retarder& plate) {
  if (!plate.material) return toml::table{{"angle_deg", plate.angle_deg}, {"retardance_waves", plate.retardance_waves}};
  return toml::table{{"angle_deg", plate.angle_deg},
                     {"material", plate.material->name},
                     {"thickness_mm", plate.thickness_mm},
                     {"tolerance_mm", plate.tolerance_mm}};
}

toml::table table_of(const Polarizer& polarizer) {
  return toml::table{{"angle_deg", polarizer.angle_deg},
                     {"max_transmittance", polarizer.max_transmittance},
                     {"min_transmittance", polarizer.min_transmittance}};
}

toml::table table_of(const Modulator& modulator, const std::string& rows_file) {
  toml::table table;
  if (modulator.assume != Assumption::none)
    table.insert("assume", assumption_names[static_cast<int>(modulator.assume)]);
  if (!rows_file.empty()) {
    table.insert("rows", rows_file);
  } else if (modulator.measured) {
    table.insert("rows", array_of(modulator.measured->table()));
  } else {
    toml::array plates;
    for (const auto& plate : modulator.retarders) plates.push_back(table_of(plate));
    if (!plates.empty()) table.insert("retarder", std::move(plates));
    if (modulator.polarizer != Polarizer()) table.insert("polarizer", table_of(modulator.polarizer));
  }
  return table;
}

toml::table table_of(const MosaicPattern& mosaic, const std::optional<PixelFile>& pixels) {
  toml::table table{{"pattern", mosaic.pattern_text()}, {"color", mosaic.color_text()}};
  if (pixels) table.insert("pixels", pixels->path);
  if (pixels && pixels->checksum) table.insert("pixels_crc32", *pixels->checksum);
  return table;
}

/// 400 for 400.0, as people write it.
void drop_needless_fractions(toml::node& node) {
  const auto whole = [](const toml::node& item) {
    return item.is_floating_point() ? item.value<std::int64_t>() : std::nullopt;
  };
  if (auto* table = node.as_table()) {
    for (auto&& [key, item] : *table) {
      drop_needless_fractions(item);
      if (const auto number = whole(item)) table->insert_or_assign(key, *number);
    }
  } else if (auto* array = node.as_array()) {
    for (auto item = array->begin(); item != array->end(); ++item) {
      drop_needless_fractions(*item);
      if (const auto number = whole(*item)) array->replace(item, *number);
    }
  }
}

}  // namespace

std::string text_of(const Instrument& instrument, const std::string& rows_file) {
  toml::table document;
  if (instrument.sensor) document.insert("sensor", table_of(*instrument.sensor));
  if (instrument.lenslets) document.insert("lenslets", table_of(*instrument.lenslets));
  if (instrument.filter) document.insert("filter", table_of(*instrument.filter));
  if (instrument.spectrograph) document.insert("spectrograph", table_of(*instrument.spectrograph));
  if (instrument.bands) document.insert("bands", table_of(*instrument.bands));
  if (instrument.modulator || !rows_file.empty())
    document.insert("modulator", table_of(instrument.modulator.value_or(Modulator()), rows_file));
  if (instrument.mosaic) document.insert("mosaic", table_of(*instrument.mosaic, instrument.pixel_file));
  if (document.empty()) return "";
  document.insert("version", instrument_format_version);
  drop_needless_fractions(document);
  std::ostringstream text;
  text << toml::toml_formatter(document, toml::format_flags::none) << '\n';
  return text.str();
}

}  // namespace spi
