#include "demod/product_form.hpp"

#include <algorithm>
#include <cmath>

#include "base/linear_algebra.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "demod/knob.hpp"
#include "demod/smoothness.hpp"

namespace spi {
namespace {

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
class ProductFit {
 public:
  ProductFit(const Problem& problem, const Matrix& wiener, const Clusters& clusters)
      : job_(problem.job), rows_(problem.scene.spectra.whiten(problem.rows)), bands_(rows_.rows()) {
    const auto& spectra = problem.scene.spectra;
    const auto& prior = problem.model.prior();
    const Matrix intensities = wiener.topRows(bands_) * clusters.scores;
    const auto [powers, shapes] = eigen_decomposition(intensities * (clusters.pixels / clusters.pixels.sum()).asDiagonal() * intensities.transpose());
    // The step's cost grows with the cube of spectra × bands.
    const Index count = std::min({Index(knob("PR", 8)), clusters.scores.cols(), clusters.scores.rows(), std::max<Index>(1, 1200 / bands_)});
    const Vector sizes = powers.head(count).cwiseMax(1e-9 * powers[0] + 1e-200).cwiseSqrt();
    spectra_ = shapes.leftCols(count) * sizes.asDiagonal();

    const auto [spreads, curves] = eigen_decomposition(knob("PC", 1.9) * prior.variation + 1e-4 * smoothness(positions_of(spectra.nm), 0.5));
    const Index terms = std::min<Index>((spreads.array() > 1e-5 * spreads[0]).count(), 30);
    curves_ = curves.leftCols(terms) * spreads.head(terms).cwiseSqrt().asDiagonal();
    fringes_.resize(bands_, 3 * terms);
    for (int component = 0; component < 3; ++component) fringes_.middleCols(component * terms, terms) = rows_.col(component + 1).asDiagonal() * curves_;
    precision_ = Matrix::Identity(count + 3 * terms, count + 3 * terms);
    const Matrix white = 1e-4 * intensity_power(spectra, problem.rows) * Matrix::Identity(bands_, bands_);
    spectra_precision_ = Cholesky(knob("PB", 0.0126) * (prior.stationary + white)).inverse();

    for (Index cluster = 0; cluster < clusters.scores.cols(); ++cluster) {
      const Vector reading = problem.scene.subspace.basis * clusters.scores.col(cluster);
      Member member{reading, 1 / (1 / clusters.pixels[cluster] + square(knob("PE", 6e-4)) * reading.squaredNorm() / static_cast<double>(bands_)), Vector(precision_.rows())};
      const Vector intensity = intensities.col(cluster);
      const Matrix effect = intensity.asDiagonal() * fringes_;
      member.unknowns << (shapes.leftCols(count).transpose() * intensity).cwiseQuotient(sizes),
          Cholesky(member.weight * effect.transpose() * effect + Matrix::Identity(3 * terms, 3 * terms)).solve(member.weight * effect.transpose() * (reading - intensity.cwiseProduct(rows_.col(0))));
      members_.push_back(std::move(member));
    }
  }

  void run() {
    double cost = settle(spectra_, members_, 3);
    double damping = 1e-4;
    for (int step = 0; step < knob("PS", 10); ++step) {
      const auto [hessian, gradient] = normal_equations();
      for (int attempt = 0; attempt < 5; ++attempt, damping *= 10) {
        job_.check();
        Matrix damped = hessian;
        damped.diagonal() *= 1 + damping;
        const Matrix trial = spectra_ + Cholesky(std::move(damped)).solve(gradient).reshaped(bands_, spectra_.cols());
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

  /// [component][band] by member.
  Matrix stokes() const {
    Matrix all(4 * bands_, members_.size());
    for (Index index = 0; index < all.cols(); ++index) {
      const auto& unknowns = members_[index].unknowns;
      const Vector intensity = spectra_ * unknowns.head(spectra_.cols());
      all.col(index) << intensity, (intensity.asDiagonal() * curves_ * unknowns.tail(fringes_.cols()).reshaped(curves_.cols(), 3)).reshaped();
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
        member.covariance = Cholesky(member.weight * member.jacobian.transpose() * member.jacobian + precision_).inverse();
        member.unknowns += member.covariance * (member.weight * member.jacobian.transpose() * member.missed - precision_ * member.unknowns);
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
    for (Index index = 0; index < size; ++index) gradient += members_[index].weight * members_[index].modulation.cwiseProduct(members_[index].missed) * amounts.row(index);
    return {hessian, gradient.reshaped()};
  }

  /// A scene has few ways of being polarized, and the members teach them to each other.
  void learn_polarization_prior() {
    const auto size = fringes_.cols();
    Matrix moment = Matrix::Zero(size, size);
    for (const auto& member : members_) {
      moment += (member.unknowns.tail(size) * member.unknowns.tail(size).transpose() + 0.7 * member.covariance.bottomRightCorner(size, size)) / members_.size();
    }
    const Vector by_term = moment.diagonal().reshaped(curves_.cols(), 3).rowwise().mean();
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

}  // namespace

Matrix product_form_map(const Problem& problem) {
  Matrix wiener = problem.model.stokes_of(problem.scene.subspace);
  const auto clusters = problem.scene.clusters(knob("PN", 100));
  if (clusters.scores.cols() < 2 * clusters.scores.rows() || !problem.scene.subspace.noise_known) return wiener;
  ProductFit fit(problem, wiener, clusters);
  fit.run();
  const Matrix weighted = (clusters.pixels / clusters.pixels.sum()).asDiagonal() * clusters.scores.transpose();
  const Matrix ridge = 0.003 * Matrix::Identity(wiener.cols(), wiener.cols());
  const Matrix change = Cholesky(clusters.scores * weighted + ridge).solve(((fit.stokes() - wiener * clusters.scores) * weighted).transpose()).transpose();
  return change.allFinite() ? Matrix(wiener + knob("PL", 0.9) * change) : wiener;
}

}  // namespace spi
