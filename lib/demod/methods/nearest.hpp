#pragma once

#include <cstdint>

#include "numeric/matrix.hpp"

namespace spi {

using Label = std::int32_t;

/// For each point: the center that is nearest in angle, the squared sine of that angle, and its own squared length.
struct Nearest {
  Label* labels;
  float* squared_sines;
  float* squared_lengths;
};

/// Finds the nearest of some centers exactly. A good guess spares it most of them.
struct CenterSearch {
  /// The rows are projections of vectors of length 1.
  explicit CenterSearch(Weights rows);

  /// The first coordinate of each point is raised to `least_first`. `guesses` may be null, or the labels themselves.
  void find(Rows<const float> points, float least_first, int count, const Label* guesses, Nearest out) const;

  Weights centers;
  Weights cosines;  // between them, with each row padded by −2
};

}  // namespace spi
