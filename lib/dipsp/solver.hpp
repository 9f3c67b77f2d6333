#pragma once

#include <optional>

#include "demod/methods/product_form.hpp"
#include "dipsp/fit.hpp"

namespace spi {

/// DIP-SP: the live method's estimate, with better spectra from the product form, corrected by an untrained network.
class DipSolver {
 public:
  explicit DipSolver(const FitOptions& options) : fitter_(options) {}

  FitReport solve(const Problem& problem, CubeSpan stokes);

  const FitOptions& options() const { return fitter_.options(); }

 private:
  /// Keeps the last frame's basis and map while the scene's spectra stay alike, and learns new ones when they do not.
  void follow(const Problem& problem);
  Matrix basis_for(const Problem& problem, const Matrix& start, int channels) const;

  NetworkFitter fitter_;
  Scene scene_;
  std::optional<ProductMap> map_;
  Denoiser denoiser_;
};

}  // namespace spi
