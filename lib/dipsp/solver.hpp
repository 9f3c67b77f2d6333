#pragma once

#include "demod/methods/problem.hpp"
#include "dipsp/fit.hpp"

namespace spi {

/// DIP-SP: the live method's estimate for each pixel, pooled over neighbors by an untrained network.
class DipSolver {
 public:
  explicit DipSolver(const FitOptions& options) : fitter_(options) {}

  SharedErrorBars solve(const Problem& problem, CubeSpan stokes, FitReport& report);

  const FitOptions& options() const { return fitter_.options(); }

 private:
  Matrix basis_for(const Problem& problem) const;

  NetworkFitter fitter_;
};

}  // namespace spi
