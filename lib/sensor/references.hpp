#pragma once

#include "sensor/capture.hpp"
#include "sensor/defects.hpp"
#include "sensor/packed_maps.hpp"

namespace spi {

/// Each is a file, a pattern, a glob or a folder; or empty.
struct ReferenceFiles {
  std::string dark;
  std::string white;

  bool any() const { return !dark.empty() || !white.empty(); }
  bool operator==(const ReferenceFiles&) const = default;
};

/// What a sensor or a spectrometer reads in darkness and from a white board, and the pixels that cannot be trusted.
/// Rows count on from one plane to the next.
class References {
 public:
  /// For sensor frames, whose like pixels lie `period` apart. A scaled count of 1 is full scale.
  static References for_frames(const ReferenceFiles& files, const Format& frames, const Levels& levels, int period,
                               const Job& job);
  /// For cubes. A reference of other height is a scanner's, and its mean line serves all; so does a lone spectrum.
  static References for_cubes(const ReferenceFiles& files, const Format& cube, const CubeHints& hints, const Job& job);

  /// Marks as dead the pixels that are NaN in `map`.
  void exclude(CubeView map);

  /// What turns each row's values into fractions of `white`, for `level_row`.
  std::vector<PackedMaps> packed_rows() const;
  /// The same for values that were drawn from `dark` and `white` alike.
  PackedMaps pack(const float* dark_values, const float* white_values, int length) const;

  void state_provenance(Format& output) const;

  bool has_white() const { return has_white_; }

  Cube dark;   // 0 without one
  Cube white;  // less the dark; 1 without one. NaN at the defects
  Defects defects;

 private:
  References(const ReferenceFiles& files, const Format& format, int period,
             const std::function<Cube(const std::string& location, std::string_view property)>& read);

  bool has_dark_;
  bool has_white_;
  float tolerance_ = 0;
};

}  // namespace spi
