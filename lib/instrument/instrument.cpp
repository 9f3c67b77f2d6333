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

Instrument load_instrument(const std::string& location, const std::string& stream_text) {
  auto document = parse(stream_text, stream_name);
  if (!location.empty()) {
    auto own = parse(text_at(location), location);
    read_tables(own, location, Path(location).parent_path());
    // A file that describes one kind of spectrometer replaces the other.
    if (own.contains("spectrograph")) document.erase("filter"), document.erase("lenslets");
    if (own.contains("filter") || own.contains("lenslets")) document.erase("spectrograph");
    for (auto&& [key, table] : own) document.insert_or_assign(key, std::move(table));
  }
  auto instrument = read_tables(document, stream_name, std::nullopt);
  instrument.text = text_of(document);
  return instrument;
}

std::array<int, 2> sensor_size(const Instrument& instrument) {
  const auto& size = need(instrument, &Instrument::sensor, "sensor").size;
  if (!size) throw Error(Fault::settings, "The instrument's [sensor] table needs a width and a height.");
  return *size;
}

void refuse_missing_table(const Instrument& instrument, std::string_view name) {
  throw Error(Fault::settings,
              instrument.text.empty() ? "There is no instrument" : cat("The instrument has no [", name, "] table"),
              ". Set instrument= to a TOML file with [", name, "], or to a built-in name (", builtin_names(), ").");
}

}  // namespace spi
