#pragma once

#include <vector>

#include "cube/region.hpp"
#include "sim/paint.hpp"
#include "sim/subject.hpp"

namespace spi {

/// A colour chart behind four linear and two circular polarizers, drifting before a gray wall that has small scraps of
/// polarizer on it. Edges are a little soft, as behind a lens. A picture one row high crosses its second row of
/// patches.
class Chart : public Subject {
 public:
  Chart();

  void place(int width, int height, double seconds) override;

  void paint(const Vector& values, double x, double y, float* out, int count) const override;

 private:
  Matrix reflected_at(double nm) const override;

  std::vector<Paint> paints_;
  std::vector<Box> scraps_;
  std::vector<double> columns_;  // the edges between cells, in pixels
  std::vector<double> rows_;
  std::vector<int> kinds_;  // of each cell, row by row
};

}  // namespace spi
