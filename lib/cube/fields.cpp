#include "cube/fields.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/text.hpp"

namespace spi {
namespace {

/// Version 0.2 gave a cube of readings a spectrometer's instrument in remap alone. The size must still agree, since
/// another program may have cropped the cube and kept its keys. The wavelengths need not: they may have been retyped.
Remapping remapping_of_old_cube(const Format& cube) {
  if (cube.media != Media::spectral || cube.quantity != "intensity") return Remapping::none;
  try {
    const auto instrument = toml::parse(cube.instrument);
    if (instrument.contains("spectrograph") && cube.height == 1) return Remapping::slit;
    const bool whole = cube.width == cube.height && instrument["bands"]["count"].value_or(0) == cube.bands &&
                       instrument["lenslets"]["subimage_px"].value_or(cube.width) == cube.width;
    return instrument.contains("lenslets") && whole ? Remapping::lenslets : Remapping::none;
  } catch (const toml::parse_error&) {
    return Remapping::none;  // an element that needs the instrument says what is wrong with it
  }
}

}  // namespace

void infer_provenance(Format& format) {
  auto& provenance = format.provenance;
  for (const auto& fact : facts) provenance.*fact.member |= format.has_note(fact.note);
  for (const auto& note : format.notes) {
    if (note.starts_with(despeckled_note)) provenance.despeckled_by = note.substr(despeckled_note.size());
  }
  if (provenance.remapped_by == Remapping::none) provenance.remapped_by = remapping_of_old_cube(format);
}

Remapping remapping_named(std::string_view name) {
  const auto found = std::ranges::find(remapping_names, lower(name));
  if (found == remapping_names.end())
    throw Error(Fault::stream, "remapped-by is \"", name, "\", but must be one of ", join(remapping_names, ", "), ".");
  return static_cast<Remapping>(found - remapping_names.begin());
}

}  // namespace spi
