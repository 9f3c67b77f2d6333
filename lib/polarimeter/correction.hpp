#pragma once

#include "polarimeter/pixel_model.hpp"
#include "sensor/references.hpp"

namespace spi {

/// Turns a real sensor's rows into those of a perfect one, by its references and its pixels' calibration.
class MosaicCorrection {
 public:
  /// `model` may be null.
  MosaicCorrection(const MosaicPattern& pattern, References references, const PixelModel* model);

  /// As `read_counts`, with dark, gain and defects corrected.
  bool read(const Frame& frame, int y, const CountScale& scale, float* row) const;
  /// Zeroes the defects, so that a stuck pixel does not count as clipped.
  void forgive_defects(int y, float* row) const { defects_.mark(y, row, 0); }

  /// The other row of the 2×2 cells that row `y` lies in; −1 if angles need no correction there.
  int partner_of(int y) const;
  /// Angles and extinction, for two leveled rows, of which `y` is the upper.
  void straighten(int y, float* upper, float* lower) const;

  /// Where the maps of a row lie in memory.
  std::array<Upcoming, 2> maps_of(int y) const;

  /// Makes the result NaN around the defects, for rows `begin` to `end` of it.
  void mark(int begin, int end, bool superpixel, CubeSpan stokes) const;
  std::int64_t defects() const { return defects_.count(); }

 private:
  void flatten_white(CubeSpan white, const PixelModel* model) const;
  std::array<PackedMaps, 2> analyzer_maps(int y, const PixelModel& model) const;

  MosaicPattern pattern_;
  int width_;
  int height_;
  int crossed_ = 0;  // the site of a cell that is at right angles to the first: 1 beside, 2 below, 3 across
  std::vector<PackedMaps> levels_;
  std::vector<std::array<PackedMaps, 2>> analyzers_;  // of each pair of rows
  Defects defects_;
};

}  // namespace spi
