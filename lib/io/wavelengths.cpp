#include "io/wavelengths.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/table.hpp"

namespace spi {
namespace {

struct NamedUnit {
  std::string_view names;  // one that ends in * is a prefix
  SpectralUnit unit;
};

constexpr double light_speed = 299792458;

// "\xb5m" is the micro sign as Windows saves it.
constexpr NamedUnit units[] = {
    {"nm nanomet*", {1}},
    {"um µm μm \xb5m micromet* micron*", {1e3}},
    {"angstrom* Å", {0.1}},
    {"mm millimet*", {1e6}},
    {"wavenumber* cm-1 cm^-1 1/cm", {1e7, true}},
    {"cm centimet*", {1e7}},
    {"m meter* metre*", {1e9}},
    {"thz", {light_speed / 1e3, true}},
    {"ghz", {light_speed, true}},
    {"mhz", {light_speed * 1e3, true}},
};

}  // namespace

std::vector<double> SpectralUnit::centers(std::vector<double> values) const {
  for (auto& value : values) value = reciprocal ? nm / value : nm * value;
  return values;
}

std::vector<double> SpectralUnit::widths(std::vector<double> values, const std::vector<double>& centers_nm) const {
  for (std::size_t band = 0; band < values.size(); ++band) {
    values[band] *= reciprocal && band < centers_nm.size() ? centers_nm[band] * centers_nm[band] / nm : nm;
  }
  return values;
}

std::optional<SpectralUnit> unit_named_in(std::string_view text) {
  const auto words = split(lower(text), " \t()[]{}_,:#");
  for (const auto& [names, unit] : units) {
    for (const auto& name : split(names, " ")) {
      const auto matches = [&](const std::string& word) {
        return name.ends_with('*') ? word.starts_with(name.substr(0, name.size() - 1))
                                   : word == name || word.ends_with("/" + name);
      };
      if (std::ranges::any_of(words, matches)) return unit;
    }
  }
  return std::nullopt;
}

SpectralUnit unit_of(const std::vector<double>& values, std::string_view text) {
  const bool large = std::ranges::any_of(values, [](double value) { return value > 100; });
  return unit_named_in(text).value_or(SpectralUnit{large || values.empty() ? 1 : 1e3});
}

NumberList list_or_file(const std::string& value, std::string_view property, std::size_t column) {
  if (auto numbers = parse_numbers(value)) return {*numbers, ""};
  if (std::error_code ignored; !std::filesystem::exists(value, ignored)) {
    throw Error(Fault::settings, property, "=", value,
                " is neither a list of numbers, such as 450,550,650, nor a file.");
  }
  auto table = read_table(value);
  if (table.columns.front().size() > 1) {
    column = std::min(column, table.columns.size() - 1);
    return {table.columns[column], table.names[column]};
  }
  NumberList row;
  for (const auto& cell : table.columns) row.values.push_back(cell.front());
  return row;
}

}  // namespace spi
