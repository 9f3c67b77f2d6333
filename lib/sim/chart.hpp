#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "cube/planes.hpp"

namespace spi {

/// A colour chart behind four linear and two circular polarizers, drifting before a gray wall, at one instant.
class Chart {
 public:
  Chart(int width, int height, double seconds);

  /// The Stokes vector of each kind of surface, one to a row. S0 stays below 1.6.
  static Matrix stokes_at(double nm);

  /// The scene at (x + i, y) for each i below `count`, given a value for each kind of surface. Edges are a little soft,
  /// as behind a lens.
  void paint(const Vector& values, double x, double y, float* out, int count) const;

  /// The true Stokes cube, with as many components as `cube` has room for.
  void paint_truth(const Vector& nm, CubeSpan cube) const;

 private:
  std::vector<double> columns_;  // the edges between cells, in pixels
  std::vector<double> rows_;
  std::vector<int> kinds_;  // of each cell, row by row
};

}  // namespace spi
