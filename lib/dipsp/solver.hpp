#pragma once

#include "demod/problem.hpp"
#include "dipsp/fit.hpp"

namespace spi {

/// DIP-SP: the live method's estimate, with better spectra from the product form, corrected by an untrained network.
class DipSolver {
 public:
  explicit DipSolver(const FitOptions& options) : fitter_(options) {}

  FitReport solve(const Problem& problem, CubeSpan stokes);

  const FitOptions& options() const { return fitter_.options(); }

 private:
  Matrix basis_for(const Problem& problem, const Matrix& start, int channels) const;

  NetworkFitter fitter_;
  Denoiser denoiser_;
};

}  // namespace spi
