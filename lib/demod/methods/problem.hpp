#pragma once

#include <functional>

#include "demod/methods/expand.hpp"
#include "demod/noise/scene.hpp"
#include "demod/prior/spectral_model.hpp"

namespace spi {

/// A plate that may be a little off.
struct PlateTolerance {
  std::size_t plate;
  double uncertainty_mm;
  Matrix rows_per_mm;
};

/// One frame, prepared for any method of reconstruction.
struct Problem {
  Readings readings;
  const Scene& scene;
  const Matrix& rows;
  const SpectralModel& model;
  bool new_scene;  // the model was learned from this frame
  Completion completion;
  const std::vector<PlateTolerance>& tolerances;
  const Job& job;
};

/// Fills a Stokes cube. Its values at dead pixels do not matter.
using Solver = std::function<void(const Problem&, CubeSpan stokes)>;

/// The live method: one Wiener matrix on the denoised scores.
inline void solve_live(const Problem& problem, CubeSpan stokes) {
  expand(problem.model.stokes_of(problem.scene.subspace), problem.scene.denoised, problem.completion, stokes);
}

}  // namespace spi
