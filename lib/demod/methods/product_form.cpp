#include "demod/methods/product_form.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr float least_brightness = 5;  // in units of the noise; below it, chroma means little

/// One typical pixel, with its own unknowns: a, then the terms c of s1, s2 and s3.
struct Member {
  Vector reading;  // divided by the noise
  double weight;
  Vector unknowns;

  // At the current unknowns.
  Vector modulation = {};  // m · (1, s)
  Matrix jacobian = {};
  Matrix covariance = {};
  Vector missed = {};
  double cost = 0;
};

/// Variable projection: Levenberg–Marquardt on B alone, with each member at its own optimum.
/// It does not use `least_squares`, because Eigen's solver factorizes the whole Jacobian in each step. For 250 members
/// and 9 spectra of 100 bands that takes 6 s, most of the time of a whole `dipsp` frame. This sums the normal
/// equations.
class ProductFit {
 public:
  ProductFit(const Problem& problem, const Matrix& wiener, const Clusters& clusters, const Matrix& readings)
      : job_(problem.job), rows_(problem.scene.spectra.whiten(problem.rows)), bands_(rows_.rows()) {
    const auto& spectra = problem.scene.spectra;
    const auto& prior = problem.model.prior();
    const Matrix intensities = wiener.topRows(bands_) * clusters.scores;
    const auto [powers, shapes] = eigen_decomposition(
        intensities * (clusters.pixels / clusters.pixels.sum()).asDiagonal() * intensities.transpose());
    // The step's cost grows with the cube of spectra × bands.
    const Index count = std::min({(powers.array() >= 1e-7 * powers[0]).count(), Index{9}, clusters.scores.cols(),
                                  clusters.scores.rows(), std::max<Index>(1, 1200 / bands_)});
    const Vector sizes = powers.head(count).cwiseMax(1e-9 * powers[0] + 1e-200).cwiseSqrt();
    spectra_ = shapes.leftCols(count) * sizes.asDiagonal();

    const auto [spreads, curves] =
        eigen_decomposition(1.9 * prior.variation + 1e-4 * rbf_kernel(positions_of(spectra.nm), 0.5));
    const Index terms = std::min<Index>((spreads.array() > 1e-5 * spreads[0]).count(), 30);
    curves_ = curves.leftCols(terms) * spreads.head(terms).cwiseSqrt().asDiagonal();
    fringes_.resize(bands_, 3 * terms);
    for (int component = 0; component < 3; ++component)
      fringes_.middleCols(component * terms, terms) = rows_.col(component + 1).asDiagonal() * curves_;
    precision_ = Matrix::Identity(count + 3 * terms, count + 3 * terms);
    const Matrix nugget = 1e-4 * intensity_power(spectra, problem.rows) * Matrix::Identity(bands_, bands_);
    spectra_precision_ = Cholesky(0.0126 * (prior.stationary + nugget)).inverse();

    for (Index cluster = 0; cluster < clusters.scores.cols(); ++cluster) {
      const Vector reading = readings.col(cluster);
      Member member{
          reading,
          1 / (1 / clusters.pixels[cluster] + square(6e-4) * reading.squaredNorm() / static_cast<double>(bands_)),
          Vector(precision_.rows())};
      const Vector intensity = intensities.col(cluster);
      const Matrix effect = intensity.asDiagonal() * fringes_;
      member.unknowns << (shapes.leftCols(count).transpose() * intensity).cwiseQuotient(sizes),
          Cholesky(member.weight * effect.transpose() * effect + Matrix::Identity(3 * terms, 3 * terms))
              .solve(member.weight * effect.transpose() * (reading - intensity.cwiseProduct(rows_.col(0))));
      members_.push_back(std::move(member));
    }
  }

  void run() {
    double cost = settle(spectra_, members_, 3);
    double damping = 1e-4;
    for (int step = 0; step < 10; ++step) {
      const auto [hessian, gradient] = normal_equations();
      for (int attempt = 0; attempt < 5; ++attempt, damping *= 10) {
        job_.check();
        Matrix damped = hessian;
        damped.diagonal() *= 1 + damping;
        const auto factor = Cholesky::if_definite(std::move(damped));
        if (!factor) continue;
        const Matrix trial = spectra_ + factor->solve(gradient).reshaped(bands_, spectra_.cols());
        auto members = members_;
        if (const double trial_cost = settle(trial, members, 2); trial_cost < cost) {
          spectra_ = trial;
          members_ = std::move(members);
          cost = trial_cost;
          damping /= 10;
          break;
        }
      }
      if (step < 2) continue;
      learn_polarization_prior();
      cost = settle(spectra_, members_, 1);
    }
  }

  /// The mean square of what the fit leaves unexplained, in units of the members' noise.
  double misfit() const {
    double sum = 0;
    for (const auto& member : members_) sum += member.weight * member.missed.squaredNorm();
    return sum / static_cast<double>(bands_ * std::ssize(members_));
  }

  /// [component][band] by member.
  Matrix stokes() const {
    Matrix all(4 * bands_, members_.size());
    for (Index index = 0; index < all.cols(); ++index) {
      const auto& unknowns = members_[index].unknowns;
      const Vector intensity = spectra_ * unknowns.head(spectra_.cols());
      all.col(index) << intensity,
          (intensity.asDiagonal() * curves_ * unknowns.tail(fringes_.cols()).reshaped(curves_.cols(), 3)).reshaped();
    }
    return all;
  }

 private:
  /// Gauss–Newton steps on each member's unknowns. Returns the whole cost.
  double settle(const Matrix& spectra, std::vector<Member>& members, int steps) const {
    parallel_each(static_cast<int>(members.size()), [&](int index) {
      auto& member = members[index];
      for (int step = 0;; ++step) {
        const Vector intensity = spectra * member.unknowns.head(spectra.cols());
        member.modulation = rows_.col(0) + fringes_ * member.unknowns.tail(fringes_.cols());
        member.missed = member.reading - intensity.cwiseProduct(member.modulation);
        if (step == steps) break;
        member.jacobian.resize(bands_, precision_.rows());
        member.jacobian << member.modulation.asDiagonal() * spectra, intensity.asDiagonal() * fringes_;
        member.covariance =
            Cholesky(member.weight * member.jacobian.transpose() * member.jacobian + precision_).inverse();
        member.unknowns += member.covariance *
                           (member.weight * member.jacobian.transpose() * member.missed - precision_ * member.unknowns);
      }
      member.cost = member.weight * member.missed.squaredNorm() + member.unknowns.dot(precision_ * member.unknowns);
    });
    double cost = spectra.cwiseProduct(spectra_precision_ * spectra).sum();
    for (const auto& member : members) cost += member.cost;
    return cost;
  }

  /// For B, with the members' unknowns eliminated. Only the Hessian's lower triangle is filled.
  std::pair<Matrix, Vector> normal_equations() const {
    const auto count = spectra_.cols();
    const auto size = std::ssize(members_);
    Matrix leftovers(bands_ * bands_, size);  // what each member cannot absorb of a change in its S0
    Matrix amounts(size, count);
    parallel_each(static_cast<int>(size), [&](int index) {
      const auto& member = members_[index];
      const Matrix seen = member.modulation.asDiagonal() * member.jacobian;
      auto leftover = leftovers.col(index).reshaped(bands_, bands_);
      leftover = -square(member.weight) * Matrix(seen * member.covariance * seen.transpose());
      leftover.diagonal() += member.weight * member.modulation.cwiseAbs2();
      amounts.row(index) = member.unknowns.head(count);
    });
    Matrix hessian = Matrix::Zero(count * bands_, count * bands_);
    parallel_each(static_cast<int>(count), [&](int row) {
      const Matrix blocks = leftovers * (amounts.col(row).asDiagonal() * amounts.leftCols(row + 1));
      hessian.block(row * bands_, 0, bands_, (row + 1) * bands_) = blocks.reshaped(bands_, (row + 1) * bands_);
      hessian.block(row * bands_, row * bands_, bands_, bands_) += spectra_precision_;
    });
    Matrix gradient = -spectra_precision_ * spectra_;
    for (Index index = 0; index < size; ++index)
      gradient +=
          members_[index].weight * members_[index].modulation.cwiseProduct(members_[index].missed) * amounts.row(index);
    return {hessian, gradient.reshaped()};
  }

  /// A scene has few ways of being polarized, and the members teach them to each other.
  void learn_polarization_prior() {
    const auto size = fringes_.cols();
    Matrix moment = Matrix::Zero(size, size);
    for (const auto& member : members_) {
      moment += (member.unknowns.tail(size) * member.unknowns.tail(size).transpose() +
                 0.7 * member.covariance.bottomRightCorner(size, size)) /
                members_.size();
    }
    // A copy, since Eigen 3.4.0 reshapes a diagonal as if it were contiguous.
    const Vector variances = moment.diagonal();
    const Vector by_term = variances.reshaped(curves_.cols(), 3).rowwise().mean();
    moment *= 0.8;
    moment.diagonal() += 0.2 * by_term.replicate(3, 1);
    precision_.bottomRightCorner(size, size) = Cholesky(moment).inverse();
  }

  const Job& job_;
  Matrix rows_;
  Index bands_;
  Matrix spectra_;  // B
  Matrix spectra_precision_;
  Matrix curves_;   // the terms of each s
  Matrix fringes_;  // what each term adds to the modulation
  Matrix precision_;
  std::vector<Member> members_;
};

/// Each cluster's mean readings, divided by their noise. Within the basis they come from the denoised scores, since
/// pixels were sorted by those; beyond it, the mean of many pixels shows spectra too faint for any one.
Matrix mean_readings(const Problem& problem, Clusters& clusters) {
  const auto cube = problem.readings.cube;
  const auto& scene = problem.scene;
  const auto count = clusters.scores.cols();
  const Weights centers = clusters.scores.transpose().cast<float>();
  const Eigen::VectorXf half_norms = centers.rowwise().squaredNorm() / 2;
  const int row_step = static_cast<int>(ceil_div<std::ptrdiff_t>(cube.area(), 500000));
  const int rows = ceil_div(cube.height, row_step);
  const int grain = ceil_div(rows, 32);
  std::vector<Matrix> sums(ceil_div(rows, grain),
                           Matrix::Zero(1 + centers.cols() + cube.count, count));  // of 1, the scores and the readings
  parallel_for(rows, grain, [&](int begin, int end) {
    Weights closeness(count, cube.width);
    Weights pixels(sums[0].rows(), cube.width);
    for (int y = begin * row_step; y < end * row_step; y += row_step) {
      pixels.row(0).setOnes();
      for (int plane = 0; plane < centers.cols(); ++plane)
        std::copy_n(scene.denoised.row(plane, y), cube.width, pixels.row(1 + plane).data());
      problem.readings.equalizer.apply_row(y, cube.width, 1, {cube.row(0, y), cube.area()},
                                           {pixels.row(1 + centers.cols()).data(), cube.width}, cube.count);
      mix(centers, {scene.denoised.row(0, y), cube.area()}, {closeness.data(), cube.width}, cube.width);
      for (int x = 0; x < cube.width; ++x) {
        Index nearest = 0;
        (closeness.col(x) - half_norms).maxCoeff(&nearest);
        if (scene.valid.row(0, y)[x] > 0) sums[begin / grain].col(nearest) += pixels.col(x).cast<double>();
      }
    }
  });
  Matrix means = std::accumulate(sums.begin() + 1, sums.end(), sums[0]);
  clusters.pixels = means.row(0).cwiseMax(1e-6);
  means *= clusters.pixels.cwiseInverse().asDiagonal();
  clusters.scores = means.middleRows(1, centers.cols());
  const Matrix raw = scene.spectra.whiten(means.bottomRows(cube.count));
  return raw + scene.subspace.basis * (clusters.scores - scene.subspace.basis.transpose() * raw);
}

}  // namespace

ProductMap::ProductMap(const Problem& problem) : linear_(problem.model.stokes_of(problem.scene.subspace)) {
  auto clusters = problem.scene.clusters(250);
  if (clusters.scores.cols() < 2 * clusters.scores.rows() || !problem.scene.subspace.noise_known) return;
  // Its prior on B is too smooth for a lamp's lines, and would turn them into polarization.
  if (problem.model.prior().has_lines()) return;
  const Matrix readings = mean_readings(problem, clusters);
  ProductFit fit(problem, linear_, clusters, readings);
  fit.run();
  // A scene with more spectra than B holds pushes the rest into the polarization. A misfit above the noise shows that.
  const double trust = std::clamp((1.35 - fit.misfit()) / 0.25, 0.0, 1.0);
  const Matrix gain = trust * (fit.stokes() - linear_ * clusters.scores);
  if (!gain.allFinite()) return;
  const Regression on_scores{clusters.pixels / clusters.pixels.sum(), 0.003};
  const Regression on_products{on_scores.weights, 0.005};
  const Matrix change = regress(clusters.scores.transpose(), gain.transpose(), on_scores).transpose();
  linear_ += change;

  // Relative to the chroma's spread, the products are about as large as the scores, so one ridge suits them all.
  const auto shades = std::min<Index>(6, clusters.scores.rows() - 1);
  const Matrix chroma = clusters.scores.middleRows(1, shades) *
                        clusters.scores.row(0).cwiseMax(least_brightness).cwiseInverse().asDiagonal();
  chroma_limits_ = chroma.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-9).cast<float>();
  factors_ = std::min<Index>(12, clusters.scores.rows());
  const Matrix products = products_of(clusters.scores.cast<float>()).cast<double>();
  const Matrix explained = regress(clusters.scores.transpose(), products.transpose(), on_scores).transpose();
  of_products_ = regress((products - explained * clusters.scores).transpose(),
                         (gain - change * clusters.scores).transpose(), on_products)
                     .transpose();
  of_scores_ = linear_ - of_products_ * explained;
}

Weights ProductMap::products_of(const Weights& scores) const {
  Weights products(chroma_limits_.size() * factors_, scores.cols());
  Index count = 0;
  for (Index shade = 0; shade < chroma_limits_.size(); ++shade) {
    const Eigen::RowVectorXf chroma =
        (scores.row(1 + shade).cwiseQuotient(scores.row(0).cwiseMax(least_brightness)) / chroma_limits_[shade])
            .cwiseMin(1)
            .cwiseMax(-1);
    for (Index factor = 1 + shade; factor < factors_; ++factor)
      products.row(count++) = chroma.cwiseProduct(scores.row(factor));
  }
  return products.topRows(count);
}

void ProductMap::apply(CubeView scores, CubeSpan stokes) const {
  if (of_products_.size() == 0) return expand(linear_, scores, {}, stokes);
  const Cube terms(static_cast<int>(scores.count + of_products_.cols()), scores.height, scores.width);
  parallel_each(scores.height, [&](int y) {
    using Strided = Eigen::Map<Weights, 0, Eigen::OuterStride<>>;
    Strided row(terms.row(0, y), terms.count, terms.width, Eigen::OuterStride<>(terms.area()));
    for (int plane = 0; plane < scores.count; ++plane)
      std::copy_n(scores.row(plane, y), scores.width, terms.row(plane, y));
    row.bottomRows(of_products_.cols()) = products_of(row.topRows(scores.count));
  });
  expand((Matrix(linear_.rows(), terms.count) << of_scores_, of_products_).finished(), terms, {}, stokes);
}

}  // namespace spi
