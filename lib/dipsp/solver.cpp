#include "dipsp/solver.hpp"

#include <algorithm>
#include <numeric>

#include "demod/prior/spectral_bases.hpp"

namespace spi {
namespace {

PlainMatrix plain(const Matrix& matrix) {
  const Weights values = matrix.cast<float>();
  return {
      static_cast<int>(values.rows()), static_cast<int>(values.cols()), {values.data(), values.data() + values.size()}};
}

}  // namespace

Matrix DipSolver::basis_for(const Problem& problem, const Matrix& start, int channels) const {
  const double reach = 0.5;  // of an output of 1, in units of the noise
  Matrix learned = Matrix::Zero(start.rows(), channels);
  const auto used = std::min<Index>(channels, start.cols());
  learned.leftCols(used) = reach * start.leftCols(used);
  if (options().prior == Prior::sparsity && options().basis == Basis::learned) return learned;

  const auto& nm = problem.scene.spectra.nm;
  const Matrix fixed = options().prior == Prior::none ? Matrix::Identity(start.rows(), start.rows())
                                                      : stokes_basis(legendre_dct(nm, 24), legendre_dct(nm, 12));
  // Each term is as free to move as the start's noise moves it.
  return fixed * (fixed.transpose() * learned).rowwise().norm().asDiagonal();
}

void DipSolver::follow(const Problem& problem) {
  const auto& held = scene_.subspace;
  auto found = find_subspace(problem.readings, 24);  // the product form has a use for fainter spectra
  const bool comparable = map_ && held.noise.size() == found.noise.size();
  if (comparable && !problem.new_scene && std::abs(held.noise.norm() / found.noise.norm() - 1) < 0.1) {
    return scene_.analyze(problem.readings, problem.scene.spectra.nm, held);
  }
  // An eigenvector's sign is arbitrary, and the last frame's weights know only one.
  for (Index vector = 0; comparable && vector < std::min(held.basis.cols(), found.basis.cols()); ++vector) {
    if (vector > 0 && held.basis.col(vector).dot(found.basis.col(vector)) < 0) found.basis.col(vector) *= -1;
  }
  map_.reset();
  scene_.analyze(problem.readings, problem.scene.spectra.nm, found);
  problem.job.advance(0, "separating spectra from fringes");
  map_.emplace(
      Problem{problem.readings, scene_, problem.rows, problem.model, true, {}, problem.tolerances, problem.job});
}

FitReport DipSolver::solve(const Problem& problem, CubeSpan stokes) {
  follow(problem);
  const auto& scene = scene_;
  map_->apply(scene.denoised, stokes);
  const Matrix& start = map_->linear();

  FitReport report;
  if (scene.subspace.noise_known && options().max_iterations > 0) {
    FitTask task{
        scene.scores,
        scene.denoised,
        scene.valid,
        [&](CubeView scores, float noise, CubeSpan out) { denoiser_.denoise(scores, scene.valid, noise, out); },
        plain(scene.subspace.basis),
        plain(start),
        plain(basis_for(problem, start, fitter_.channels_for(scene.scores.count))),
        plain(scene.spectra.whiten(problem.rows)),
        {},
        std::vector<int>(problem.rows.rows())};
    for (const auto& tolerance : problem.tolerances)
      task.plate_slopes.push_back(plain(scene.spectra.whiten(tolerance.rows_per_mm) * tolerance.uncertainty_mm));
    std::iota(task.band_order.begin(), task.band_order.end(), 0);
    std::ranges::sort(task.band_order, {}, [&](int band) { return scene.spectra.nm[band]; });
    report = fitter_.correct(task, stokes, problem.job);
  }
  if (options().max_iterations == 0) report.stop_reason = "max-iterations";
  complete(problem.completion, stokes);
  make_physical(stokes);
  return report;
}

}  // namespace spi
