#pragma once

#include <functional>

#include "demod/methods/live.hpp"

namespace spi {

/// One frame, prepared for a method that goes beyond the live one or rivals it.
struct Problem {
  Readings readings;
  const Subspace& subspace;
  const Vector& nm;
  const Matrix& rows;  // the measurement matrix
  const Estimate& live;
  Vector lamp;  // as far as it is known, in the readings' unit
  Completion completion;
  const Job& job;

  bool dead(std::ptrdiff_t pixel) const { return live.labels[pixel] + 1 == std::ssize(live.maps); }
};

/// Fills a Stokes cube, and returns its error bars, or none if they are the live method's.
using Solver = std::function<SharedErrorBars(const Problem&, CubeSpan stokes)>;

}  // namespace spi
