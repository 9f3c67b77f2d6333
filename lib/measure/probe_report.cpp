#include "measure/probe_report.hpp"

#include <charconv>
#include <cmath>

#include "base/text_table.hpp"

namespace spi {
namespace {

constexpr std::array reported{Quantity::s0,   Quantity::s1,   Quantity::s2,   Quantity::s3,
                              Quantity::dolp, Quantity::aolp, Quantity::docp, Quantity::dop};

void add_number(std::string& text, double value) {
  constexpr int digits = 9;  // the most pixels in a region have so many
  std::array<char, 32> spelt{};
  const auto end = value == std::floor(value)
                       ? std::to_chars(spelt.begin(), spelt.end(), value, std::chars_format::general, digits)
                       : std::to_chars(spelt.begin(), spelt.end(), static_cast<float>(value));
  text += ',';
  text += std::isnan(value) ? "NaN" : std::string_view(spelt.begin(), end.ptr);
}

}  // namespace

Columns columns_of(const RegionMeans& region, const Format& stokes) {
  Columns columns;
  for (const auto quantity : reported) columns.emplace_back(info_of(quantity).title, region.curve(quantity, stokes));
  for (int component = 0; component < 4; ++component)
    columns.emplace_back(cat("S", component, "_sd"), region.spreads[component]);
  columns.emplace_back("valid", region.valid);
  columns.emplace_back("error", region.errors);
  for (const auto quantity : {Quantity::dolp, Quantity::aolp, Quantity::docp})
    columns.emplace_back(cat(info_of(quantity).title, "_error"), region.errors_of(quantity, stokes));
  return columns;
}

std::string remarks_on(const Format& stokes) {
  std::vector<std::string> assumed;
  for (const auto quantity : reported) {
    if (standing_of(Formula::of(quantity), stokes) == Standing::assumed) assumed.emplace_back(info_of(quantity).title);
  }
  auto notes = stokes.notes;
  if (!assumed.empty()) notes.push_back(join(assumed, " ") + " rest on the assumption");
  return join(notes, "; ");
}

std::string csv_header(const Columns& columns) {
  std::string text = "frame,time_s,region,band,wavelength_nm";
  for (const auto& [name, values] : columns) text += "," + name;
  return text + ",notes\n";
}

std::string csv_rows(const Frame& stokes, const std::string& region, const Columns& columns) {
  const auto& format = stokes.format;
  const auto start =
      cat(stokes.stamp.number, ",", stokes.stamp.time ? exact(static_cast<double>(*stokes.stamp.time) / 1e9) : "NaN",
          ",", TextTable::csv_cell(region), ",");
  const auto end = cat(",", TextTable::csv_cell(remarks_on(format)), "\n");
  std::string text;
  for (int band = 0; band < format.bands; ++band) {
    text += start;
    text += format.band_names.empty() ? std::to_string(band) : TextTable::csv_cell(format.band_names[band]);
    add_number(text, format.wavelengths.empty() ? NAN : format.wavelengths[band]);
    for (const auto& [name, values] : columns) add_number(text, values[band]);
    text += end;
  }
  return text;
}

}  // namespace spi
