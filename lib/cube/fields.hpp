#pragma once

#include "base/error.hpp"
#include "cube/format.hpp"

// The one list of what caps carry and files keep, beyond a frame's size, layout and rate, which each states in its own
// way.
namespace spi {

struct FieldName {
  std::string in_caps;
  std::string in_files;
};

/// Stands beside the typed provenance, so that a recording from before it can be told by its lack.
inline const FieldName provenance_marker{"spi-provenance", "provenance"};

/// Calls `visit(name, member)` for each field that a format of these media has. `format` may be const.
template <class AnyFormat, class Visit>
void for_each_field(AnyFormat& format, const Visit& visit) {
  const auto plain = [](const char* name) { return FieldName{name, name}; };
  const auto ours = [](std::string_view name) { return FieldName{cat("spi-", name), std::string(name)}; };
  if (format.media == Media::video) {
    visit(ours("bit-depth"), format.levels.bit_depth);
    visit(ours("black-level"), format.levels.black);
    visit(ours("saturation-level"), format.levels.saturation);
    visit(ours("pattern"), format.pattern);
    visit(ours("color"), format.color);
    visit(FieldName{"spi-size", "sensor-size"}, format.sensor_size);
  } else {
    if (format.media == Media::spectral) visit(plain("quantity"), format.quantity);
    visit(plain("wavelengths"), format.wavelengths);
    visit(plain("fwhm"), format.fwhm);
    visit(plain("band-names"), format.band_names);
    visit(ours("white"), format.white);
    visit(ours("regions"), format.regions);
    visit(ours("unseen"), format.unseen);
    visit(ours("error-bars"), format.error_bars);
  }
  visit(ours("instrument"), format.instrument);
  for (const auto& fact : facts) visit(ours(fact.name), format.provenance.*fact.member);
  visit(ours("remapped-by"), format.provenance.remapped_by);
  visit(ours("despeckled-by"), format.provenance.despeckled_by);
  visit(ours("notes"), format.notes);
}

/// Calls `write(name, value)` for each field that says something.
template <class Write>
void write_fields(const Format& format, const Write& write) {
  for_each_field(format, [&]<class Value>(const FieldName& name, const Value& value) {
    if (value != Value()) write(name, value);
  });
  if (!format.notes.empty() || !format.instrument.empty()) write(provenance_marker, true);
}

/// Gives a recording from before the typed provenance the facts that its notes and its instrument tell.
void infer_provenance(Format& format);

/// `read(name, member)` fills a member if the stream or file has that field, and otherwise leaves it.
template <class Read>
void read_fields(Format& format, const Read& read) {
  for_each_field(format, read);
  bool typed = false;
  read(provenance_marker, typed);
  if (!typed) infer_provenance(format);
}

/// Refuses a name that is not in `remapping_names`.
Remapping remapping_named(std::string_view name);

}  // namespace spi
