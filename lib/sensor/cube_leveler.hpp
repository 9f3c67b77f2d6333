#pragma once

#include "sensor/references.hpp"

namespace spi {

/// Turns cubes into fractions of a white reference.
class CubeLeveler {
 public:
  CubeLeveler(const References& references, Format cube)
      : format_(std::move(cube)), rows_(references.packed_rows()), defects_(references.defects) {
    references.state_provenance(format_);
    for (int row = 0; row < std::ssize(rows_); ++row) {
      const int first = row - row % format_.height;
      row_used_.push_back(rows_[row] == rows_[first] ? first : row);
    }
    if (!references.has_white() || format_.media != Media::spectral) return;
    for (int band = 0; band < format_.bands; ++band) {
      const auto values = Eigen::ArrayXf::Map(references.white.plane(band), references.white.area()).cast<double>();
      format_.white.push_back(values.isFinite().select(values, 0).sum() /
                              std::max(1.0, static_cast<double>(values.isFinite().count())));
    }
  }

  const Format& output() const { return format_; }

  /// Rows count on from one plane to the next.
  void level(int row, float* values) const {
    level_row(rows_[row_used_[row]], values, format_.width);
    defects_.mark(row, values);
  }

 private:
  Format format_;
  std::vector<PackedMaps> rows_;
  std::vector<int> row_used_;  // a line scanner's rows are all alike, and one of them stays in the cache
  Defects defects_;
};

}  // namespace spi
