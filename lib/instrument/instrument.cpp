#include "instrument/instrument.hpp"

#include "builtin_instruments.hpp"
#include "instrument/tables.hpp"

namespace spi {
namespace {

constexpr const char* stream_name = "the stream's instrument";

std::string builtin_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : builtin_instruments) names.push_back(name);
  return join(names, ", ");
}

toml::table parse(std::string_view text, const std::string& name) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(Fault::settings, name, ":", error.source().begin.line, ": this is not valid TOML. ",
                error.description(), ".");
  }
}

std::string text_at(const std::string& location) {
  if (std::error_code ignored; std::filesystem::is_regular_file(location, ignored)) return read_text(location);
  for (const auto& [name, text] : builtin_instruments) {
    if (name == lower(location)) return std::string(text);
  }
  throw Error(Fault::settings, "instrument=", location, " is neither a file nor a built-in instrument (",
              builtin_names(), ").");
}

}  // namespace

Instrument read_instrument(const std::string& location) {
  if (location.empty()) return {};
  return read_tables(parse(text_at(location), location), location, Path(location).parent_path());
}

Instrument parse_instrument(const std::string& text) {
  return read_tables(parse(text, stream_name), stream_name, std::nullopt);
}

Instrument merged(Instrument base, const Instrument& replacements) {
  // A file that describes one kind of spectrometer replaces the other.
  if (replacements.spectrograph) {
    base.filter.reset();
    base.lenslets.reset();
  }
  if (replacements.filter || replacements.lenslets) base.spectrograph.reset();
  if (replacements.mosaic) base.pixel_file = replacements.pixel_file;
  const auto replace = [&](auto table) {
    if (replacements.*table) base.*table = replacements.*table;
  };
  replace(&Instrument::sensor);
  replace(&Instrument::lenslets);
  replace(&Instrument::filter);
  replace(&Instrument::spectrograph);
  replace(&Instrument::bands);
  replace(&Instrument::modulator);
  replace(&Instrument::mosaic);
  return base;
}

std::array<int, 2> sensor_size(const Instrument& instrument) {
  const auto& size = need(instrument, &Instrument::sensor, "sensor").size;
  if (!size) throw Error(Fault::settings, "The instrument's [sensor] table needs a width and a height.");
  return *size;
}

void refuse_missing_table(const Instrument& instrument, std::string_view name) {
  throw Error(Fault::settings,
              instrument == Instrument() ? "There is no instrument" : cat("The instrument has no [", name, "] table"),
              ". Set instrument= to a TOML file with [", name, "], or to a built-in name (", builtin_names(), ").");
}

}  // namespace spi
