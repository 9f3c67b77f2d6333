#pragma once

#include "base/parallel.hpp"
#include "reference/references.hpp"

namespace spi {

/// Turns cubes into fractions of a white reference.
class CubeLeveler {
 public:
  CubeLeveler(const References& references, Format cube)
      : format_(std::move(cube)), rows_(references.packed_rows()), defects_(references.defects) {
    references.add_notes(format_);
    if (!references.has_white() || format_.media != Media::spectral) return;
    for (int band = 0; band < format_.bands; ++band) {
      const auto values = Eigen::ArrayXf::Map(references.white.plane(band), references.white.area()).cast<double>();
      format_.white.push_back(values.isFinite().select(values, 0).sum() /
                              std::max(1.0, static_cast<double>(values.isFinite().count())));
    }
  }

  const Format& output() const { return format_; }

  void level(CubeSpan cube) const {
    parallel_for(cube.count * cube.height, 64, [&](int begin, int end) {
      for (int row = begin; row < end; ++row) {
        level_row(rows_[row], cube.row(0, row), cube.width);
        defects_.mark(row, cube.row(0, row));
      }
    });
  }

 private:
  Format format_;
  std::vector<PackedMaps> rows_;
  Defects defects_;
};

}  // namespace spi
