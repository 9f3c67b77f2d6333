#pragma once

#include <algorithm>
#include <vector>

#include "base/job.hpp"
#include "cube/planes.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi {

/// Where the optics differ from place to place, this turns each place's readings into those that one common model
/// would give. All that follows then needs one model only.
class Equalizer {
 public:
  /// Leaves readings as they are.
  Equalizer() = default;

  /// Undoes the loss of fringe contrast from remap's interpolation, which changes from row to row.
  static Equalizer for_remap(const LensletCamera& camera, const Modulator& modulator, const Job& job);

  /// From rows measured at several field points to their mean.
  static Equalizer for_field(const MeasuredRows& measured, const Vector& nm, int width, int height, const Job& job);

  bool empty() const { return parts_.empty(); }

  /// Calls `visit(x_begin, x_end, matrix)` for the parts of a row; the matrix is null where nothing changes.
  template <class Visit>
  void for_parts(int y, int width, const Visit& visit) const {
    if (empty()) return visit(0, width, static_cast<const Weights*>(nullptr));
    for (const auto& part : parts_[y]) visit(part.x_begin, part.x_end, &matrices_[part.matrix]);
  }

  /// The matrix of one pixel, or null.
  const Weights* at(int x, int y) const {
    if (empty()) return nullptr;
    return &matrices_[std::ranges::upper_bound(parts_[y], x, {}, &Part::x_end)->matrix];
  }

  struct Bin {
    int columns = 1;
    int rows = 1;
  };

  /// Equalizes one row of bins, which begins at the row `y` of pixels. `in` holds its `count` bands. Bins that straddle
  /// two parts become NaN.
  void apply_row(int y, int width, Bin bin, Rows<const float> in, Rows<float> out, int count) const;
  void apply(CubeView in, CubeSpan out) const;

 private:
  struct Part {
    int x_begin;
    int x_end;
    int matrix;
  };

  std::vector<Weights> matrices_;
  std::vector<std::vector<Part>> parts_;  // of each row
};

/// A cube, and what makes its pixels alike. Linear steps fold the equalizer into their own matrices.
struct Readings {
  CubeView cube;
  const Equalizer& equalizer;
};

}  // namespace spi
