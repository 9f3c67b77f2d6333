#pragma once

#include <array>
#include <string>
#include <string_view>

namespace spi {

/// The optics whose frames remap has turned into a cube.
enum class Remapping { none, lenslets, slit };
inline constexpr std::array<std::string_view, 3> remapping_names{"none", "lenslets", "slit"};

/// The facts of a stream's history that code acts on. The element that knows one states it, and no other guesses it.
struct Provenance {
  bool simulated = false;
  bool lossy = false;  // it has been through JPEG or a video codec
  bool dark_subtracted = false;
  bool white_referenced = false;
  bool assumed = false;                     // a map's values rest on the instrument's assumption
  Remapping remapped_by = Remapping::none;  // as the stream's instrument describes them
  std::string despeckled_by = {};           // the model's name and the start of its checksum

  bool operator==(const Provenance&) const = default;
};

/// A fact that holds or does not, with its name in caps and files, and the note that tells readers of it.
struct Fact {
  bool Provenance::*member;
  std::string_view name;
  std::string_view note;
};

inline constexpr std::array<Fact, 5> facts{{
    {&Provenance::simulated, "simulated", "simulated"},
    {&Provenance::lossy, "lossy", "lossy"},
    {&Provenance::dark_subtracted, "dark-subtracted", "dark-subtracted"},
    {&Provenance::white_referenced, "white-referenced", "white-referenced"},
    {&Provenance::assumed, "assumed", "values rest on the assumption"},
}};

/// The start of the note that names a despeckling model.
inline constexpr std::string_view despeckled_note = "despeckled by ";

}  // namespace spi
