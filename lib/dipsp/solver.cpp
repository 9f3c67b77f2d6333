#include "dipsp/solver.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "dipsp/terraces.hpp"
#include "dipsp/texture.hpp"
#include "numeric/statistics.hpp"
#include "prior/spectral_bases.hpp"

namespace spi {
namespace {

constexpr int tile_pixels = 1024;

using Tile = Eigen::Map<Weights, 0, Eigen::OuterStride<>>;

/// `count` planes, `step` apart, over some pixels.
Tile tile_of(CubeSpan cube, int first_plane, int count, int step, int begin, int end) {
  return {cube.plane(first_plane) + begin, count, end - begin, Eigen::OuterStride<>(step * cube.area())};
}

void multiply(const Weights& matrix, const Weights& columns, Tile out) {
  mix(matrix, {columns.data(), columns.cols()}, {out.data(), out.outerStride()}, static_cast<int>(columns.cols()));
}

/// The live estimate in the form that the network takes, and the way back.
class Coefficients {
 public:
  /// The basis is orthonormal.
  Coefficients(const Problem& problem, const Matrix& basis, CubeSpan stokes)
      : problem_(problem),
        stokes_(stokes),
        bands_(stokes.count / 4),
        terms_(static_cast<int>(basis.cols())),
        analysis_(basis.transpose() / std::sqrt(bands_)),
        values_(3 * terms_, stokes.height, stokes.width),
        before_(3 * terms_, stokes.height, stokes.width),
        variances_(3 * terms_, stokes.height, stokes.width),
        gloss_(terms_, stokes.height, stokes.width),
        errors_(std::make_shared<StoredErrorBars>(&problem.live)) {
    project_states();
    project_variances();
    std::copy_n(values_.data, values_.size(), before_.data);
  }

  FitTask task() const { return {values_, variances_, gloss_, errors_->planes.slice(errors_->noise_share_plane(), 1)}; }

  /// Writes what the fit has changed into the cube and its error bars.
  SharedErrorBars apply() const {
    level_terraces(before_, values_, variances_);
    const Weights synthesis = (bands_ * analysis_.transpose()).cast<float>();
    const Weights rows = problem_.rows.cast<float>();
    for_tiles([&](int begin, int end) {
      auto s0 = tile_of(stokes_, 0, bands_, 1, begin, end);
      auto noise_share = tile_of(errors_->planes, errors_->noise_share_plane(), 1, 1, begin, end).array();
      std::array<Weights, 3> states;
      Weights modulation = rows.col(0).replicate(1, end - begin);
      Weights added = Weights::Zero(bands_, end - begin);
      Weights change(bands_, end - begin);
      for (int component = 0; component < 3; ++component) {
        multiply(
            synthesis,
            tile_of(values_, component, terms_, 3, begin, end) - tile_of(before_, component, terms_, 3, begin, end),
            {change.data(), bands_, end - begin, Eigen::OuterStride<>(end - begin)});
        states[component] = state_of(component, begin, end) + change;
        modulation += rows.col(component + 1).asDiagonal() * states[component];
        added += rows.col(component + 1).asDiagonal() * change;
      }
      // What was mistaken for polarization was the paint's, so S0 takes it back. Noise was neither's, and about half of
      // a cluster's own error is the noise of its mean.
      constexpr float paints_share = 0.5F;
      constexpr float deepest_null = 0.1F;  // a fainter reading says little of S0
      constexpr float least_kept = 0.2F;
      s0.array() *= (1 - (added.array() / modulation.array().max(deepest_null)).rowwise() *
                             (paints_share * (1 - noise_share.row(0))))
                        .max(least_kept);
      for (int component = 0; component < 3; ++component)
        tile_of(stokes_, (component + 1) * bands_, bands_, 1, begin, end) = s0.cwiseProduct(states[component]);

      const Eigen::ArrayXf left =
          tile_of(variances_, 0, 3 * terms_, 1, begin, end).colwise().sum().array().transpose() /
          summed_variances_.segment(begin, end - begin);
      for (int band = 0; band < bands_; ++band) {
        auto errors = Eigen::ArrayXf::Map(errors_->planes.plane(band) + begin, end - begin);
        const Eigen::ArrayXf shared =
            problem_.live.shared_variance.row(band)(std::span(problem_.live.labels).subspan(begin, end - begin));
        errors = (shared + left * (errors.square() - shared).max(0)).sqrt();
        errors = (errors > largest_error).select(largest_error, errors);
      }
      noise_share.row(0) *= left.min(1).square().transpose();
    });
    complete(problem_.completion, stokes_);
    return errors_;
  }

 private:
  void for_tiles(const std::function<void(int, int)>& work) const {
    parallel_for(static_cast<int>(stokes_.area()), tile_pixels, work);
  }

  Weights state_of(int component, int begin, int end) const {
    return tile_of(stokes_, (component + 1) * bands_, bands_, 1, begin, end).array() /
           tile_of(stokes_, 0, bands_, 1, begin, end).array().max(std::numeric_limits<float>::min());
  }

  void project_states() {
    const Weights analysis = analysis_.cast<float>();
    const Eigen::ArrayXf lamp = problem_.lamp.cast<float>();
    const float usual = sampled_quantile(stokes_.plane(bands_ / 2), stokes_.area(), 0.75) / lamp[bands_ / 2];
    constexpr float darkest = 0.03F;  // of the usual: a sheen is itself brighter
    for_tiles([&](int begin, int end) {
      for (int component = 0; component < 3; ++component)
        multiply(analysis, state_of(component, begin, end), tile_of(values_, component, terms_, 3, begin, end));
      const Weights paint = tile_of(stokes_, 0, bands_, 1, begin, end).array().colwise() /
                            (usual * lamp + std::numeric_limits<float>::min());
      multiply(analysis, paint.array().max(darkest).inverse(), tile_of(gloss_, 0, terms_, 1, begin, end));
    });
  }

  void project_variances() {
    const auto& live = problem_.live;
    Weights ambiguity = Weights::Constant(3L * terms_, std::ssize(live.maps), not_a_number);
    Weights gain = ambiguity;
    parallel_each(static_cast<int>(live.maps.size()) - 1, [&](int index) {
      const auto& map = *live.maps[index];
      const Matrix change = analysis_ * map.basis;
      const Index size = change.cols();
      for (int component = 0; component < 3; ++component) {
        const auto diagonal = [&](const Matrix& covariance) -> Eigen::VectorXf {
          return (change * covariance.block(component * size, component * size, size, size))
              .cwiseProduct(change)
              .rowwise()
              .sum()
              .cast<float>();
        };
        ambiguity(Eigen::seqN(component, terms_, 3), index) = diagonal(map.ambiguity);
        gain(Eigen::seqN(component, terms_, 3), index) = diagonal(map.noise_gain);
      }
    });
    // A misfit is taken to go where the cluster's other errors do.
    const Weights both = ambiguity.array().rowwise() / (ambiguity.colwise().sum().array() + 1e-20F) +
                         gain.array().rowwise() / (gain.colwise().sum().array() + 1e-20F);
    summed_variances_.resize(stokes_.area());
    for_tiles([&](int begin, int end) {
      for (int plane = 0; plane < 3 * terms_; ++plane) {
        for (int pixel = begin; pixel < end; ++pixel) {
          const Label label = live.labels[pixel];
          variances_.plane(plane)[pixel] = ambiguity(plane, label) + gain(plane, label) * live.noise[pixel] +
                                           both(plane, label) / 2 * live.misfit[pixel];
        }
      }
      summed_variances_.segment(begin, end - begin) =
          tile_of(variances_, 0, 3 * terms_, 1, begin, end).colwise().sum().array() + 1e-20F;
    });
  }

  const Problem& problem_;
  CubeSpan stokes_;
  int bands_;
  int terms_;
  Matrix analysis_;  // term by band, scaled so that the coefficients' squares sum to the state's mean square
  Cube values_;
  Cube before_;
  Cube variances_;
  Cube gloss_;
  Eigen::ArrayXf summed_variances_;
  std::shared_ptr<StoredErrorBars> errors_;
};

}  // namespace

Matrix DipSolver::basis_for(const Problem& problem) const {
  const Index bands = problem.nm.size();
  if (options().prior == Prior::none || options().schedule == Schedule::per_band) {
    std::vector<Index> order(bands);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index band) { return problem.nm[band]; });
    return Matrix::Identity(bands, bands)(Eigen::seq(0, bands - 1), order);
  }
  const auto& maps = problem.live.maps;
  const Index terms = std::min(bands, maps.front()->basis.cols());
  if (options().basis == Basis::legendre_dct) return legendre_dct(problem.nm, terms);
  // The principal components of the clusters' states, and of their errors.
  Matrix moment = Matrix::Zero(bands, bands);
  for (std::size_t index = 0; index + 1 < maps.size(); ++index) {
    const auto& map = *maps[index];
    const Index size = map.basis.cols();
    moment += map.state * map.state.transpose();
    for (int component = 0; component < 3; ++component)
      moment += map.basis * map.ambiguity.block(component * size, component * size, size, size) * map.basis.transpose();
  }
  return LeadingEigenvectors(moment).vectors(terms);
}

SharedErrorBars DipSolver::solve(const Problem& problem, CubeSpan stokes, FitReport& report) {
  problem.live.write(stokes);
  if (options().max_iterations == 0) report.stop_reason = "max-iterations";
  const bool has_pixels =
      problem.live.maps.size() > 1 && std::min(stokes.height, stokes.width) >= NetworkFitter::least_side;
  if (options().max_iterations == 0 || !has_pixels) return nullptr;
  const Coefficients coefficients(problem, basis_for(problem), stokes);
  report = fitter_.fit(coefficients.task(), problem.job);
  auto errors = coefficients.apply();
  refine_texture(problem, stokes);
  return errors;
}

}  // namespace spi
