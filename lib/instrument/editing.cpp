#include "instrument/editing.hpp"

#include "instrument/tables.hpp"

namespace spi {
namespace {

void merge(toml::table& into, toml::table& changes) {
  for (auto&& [key, value] : changes) {
    auto* table = into[key].as_table();
    table&& value.is_table() ? merge(*table, *value.as_table()) : void(into.insert_or_assign(key, std::move(value)));
  }
}

/// Without digits that no calibration can know.
std::string rounded(double value, int digits) {
  const double unit = std::pow(10, digits);
  return exact(std::round(value * unit) / unit + 0.0);
}

template <class Numbers>
std::string list_of(const Numbers& values, int digits) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const double value : values) items.push_back(rounded(value, digits));
  return cat("[", join(items, ", "), "]");
}

}  // namespace

std::string edited_text(const Instrument& instrument, const std::string& changes,
                        const std::vector<std::string>& dropped) {
  auto document = toml::parse(instrument.text);
  for (const auto& path : dropped) {
    const auto parts = split(path, ".");
    if (auto* table = parts.size() == 1 ? &document : document[parts.front()].as_table()) table->erase(parts.back());
  }
  auto changed = toml::parse("version = 1\n" + changes);
  merge(document, changed);
  return text_of(document);
}

Instrument edited(const Instrument& instrument, const std::string& changes, const std::vector<std::string>& dropped) {
  return load_instrument("", edited_text(instrument, changes, dropped));
}

Instrument with_sensor_size(const Instrument& instrument, std::array<int, 2> size) {
  return edited(instrument, cat("[sensor]\nwidth = ", size[0], "\nheight = ", size[1]));
}

Instrument with_lenslets(const Instrument& instrument, const Lenslets& lenslets) {
  auto text = cat("[lenslets]\nrows = ", lenslets.rows, "\ncolumns = ", lenslets.columns,
                  "\npitch_px = ", rounded(lenslets.pitch_px, 4), "\ntilt_deg = ", rounded(lenslets.tilt_deg, 5),
                  "\nsubimage_px = ", lenslets.subimage_px);
  if (lenslets.center_px) text += "\ncenter_px = " + list_of(*lenslets.center_px, 3);
  std::vector<std::string> offsets;
  for (const auto& offset : lenslets.offsets_px) offsets.push_back(list_of(offset, 3));
  if (!offsets.empty()) text += cat("\noffsets_px = [", join(offsets, ", "), "]");
  return edited(instrument, text, {"lenslets"});
}

Instrument with_dispersion(const Instrument& instrument, const Dispersion& dispersion) {
  const std::string table = dispersion.along_columns ? "spectrograph" : "filter";
  const char* place = dispersion.along_columns ? "column" : "row";
  const auto& nm = dispersion.nm;
  auto text = cat("[", table, "]\nfirst_", place, "_nm = ", rounded(nm.front(), 3), "\nlast_", place,
                  "_nm = ", rounded(nm.back(), 3));
  if (nm.size() > 2) text += "\nbetween_nm = " + list_of(std::span(nm).subspan(1, nm.size() - 2), 3);
  text += dispersion.fwhm_nm.empty() ? "\nfwhm_fraction = " + rounded(dispersion.fwhm_fraction, 6)
                                     : "\nfwhm_nm = " + list_of(dispersion.fwhm_nm, 3);
  if (dispersion.slant_px != 0) text += "\nslant_px = " + rounded(dispersion.slant_px, 3);
  if (dispersion.smile_px != 0) text += "\nsmile_px = " + rounded(dispersion.smile_px, 3);
  return edited(instrument, text, {table});
}

Instrument with_plates(const Instrument& instrument, const std::vector<Retarder>& plates) {
  std::string text;
  for (const auto& plate : plates) {
    text += cat("[[modulator.retarder]]\nangle_deg = ", rounded(plate.angle_deg, 4), "\n",
                plate.material
                    ? cat("material = \"", plate.material->name, "\"\nthickness_mm = ", rounded(plate.thickness_mm, 8),
                          "\ntolerance_mm = ", rounded(plate.tolerance_mm, 8))
                    : "retardance_waves = " + rounded(plate.retardance_waves, 6),
                "\n");
  }
  return edited(instrument, text, {"modulator.rows"});
}

Instrument with_polarizer(const Instrument& instrument, const Polarizer& polarizer) {
  return edited(instrument, cat("[modulator.polarizer]\nangle_deg = ", rounded(polarizer.angle_deg, 4),
                                "\nmax_transmittance = ", exact(polarizer.max_transmittance),
                                "\nmin_transmittance = ", rounded(polarizer.min_transmittance, 5)));
}

void check_instrument_output(const std::string& input, const Path& output, bool overwrite) {
  if (std::error_code ignored; equivalent(Path(input), output, ignored))
    throw Error(Fault::settings, output.string(),
                " is the instrument that is read, and writing it would lose its comments. Choose another name.");
  if (extension_of(output) == ".png")
    throw Error(Fault::settings, output.string(), " is to be an instrument file. End its name in .toml.");
  check_writable(output, overwrite);
}

std::string toml_text(const std::string& text) { return cat(toml::value<std::string>(text)); }

}  // namespace spi
