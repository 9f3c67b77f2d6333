#include "plates/white_polarization.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "numeric/kernels.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "plates/band_groups.hpp"

namespace spi {
namespace {

// The unknowns are S1/S0..S3/S0, their slopes along the spectrum, and each plate's error in radians.
constexpr Index first_plate = 6;
constexpr double usual_degree = 0.3;
constexpr double usual_slope = 0.05;

/// A belief about the logarithm of a lamp's spectrum, and how well it explains one.
struct LampBelief {
  Cholesky covariance;
  double cost;  // twice the negative log-likelihood
};

/// The roughness that suits the spectrum best. Bands that stand out as lines get a variance of their own.
LampBelief likeliest_lamp(const Vector& at, const Vector& logs) {
  const Matrix broad = rbf_kernel(at, 1) * 9;
  const std::array finer{rbf_kernel(at, 0.3), rbf_kernel(at, 0.1), rbf_kernel(at, 0.03)};
  Matrix best;
  double least = INFINITY;
  Vector lines = Vector::Zero(at.size());
  std::array<double, 4> powers{-1, -4, -6, -6};  // of ten: the finer terms' variances, and that of the noise
  const auto better = [&](const std::array<double, 4>& trial) {
    Matrix covariance = broad;
    for (int term = 0; term < 3; ++term) covariance += std::pow(10, trial[term]) * finer[term];
    covariance.diagonal().array() += std::pow(10, trial[3]) + lines.array();
    const Cholesky factor(covariance);
    const double cost = factor.whiten(logs).squaredNorm() + factor.log_determinant();
    if (!(cost < least) && best.size() > 0) return false;
    least = cost;
    best = covariance;
    powers = trial;
    return true;
  };
  for (int round = 0; round < 3; ++round) {
    least = INFINITY;
    better(powers);
    for (int term = 3; term >= 0; --term) {
      for (const double step : {1.0, -1.0}) {
        for (auto trial = powers; (trial[term] += step) >= -7 && trial[term] <= 0 && better(trial);) continue;
      }
    }
    if (round == 2) break;
    // Each band against what the others predict of it.
    const Matrix inverse = Cholesky(best).inverse();
    const Eigen::ArrayXd misses = (inverse * logs).cwiseQuotient(inverse.diagonal());
    lines = (misses.square() > 9 * (inverse.diagonal().array().inverse() - lines.array())).select(misses.square(), 0);
  }
  return {Cholesky(best), least};
}

class Fit {
 public:
  Fit(const Modulator& modulator, const Bands& bands, const Vector& spectrum, const std::vector<bool>& empty)
      : nominal_(modulator), groups_(bands, modulator, empty), nm_(groups_.nm()), reach_(modulator.retarders.size()) {
    logs_ = groups_.mean_of(spectrum).array().log();
    logs_.array() -= logs_.mean();
    for (Index plate = 0; plate < reach_.size(); ++plate)
      reach_[plate] = modulator.retarders[plate].tolerance_mm * phase_per_mm(modulator.retarders[plate], nm_.mean());
  }

  Vector unpolarized() const { return Vector::Zero(first_plate + reach_.size()); }
  LampBelief lamp_at(const Vector& unknowns) const { return likeliest_lamp(at(nm_), lamp_logs(unknowns)); }

  Vector readings(const Vector& unknowns, const Bands& bands) const {
    return read(moved(unknowns).measurement_matrix(bands), unknowns, bands.nm);
  }

  /// Over the plates' tolerances, with the fringes taken as weak.
  Vector best_start(const LampBelief& lamp, const Job& job) const {
    auto trials = grid_within(reach_, 0.5, 600);
    Vector gains(trials.size());
    const Vector seen = lamp.covariance.whiten(lamp_logs(unpolarized()));
    parallel_each(static_cast<int>(trials.size()), [&](int trial) {
      job.check();
      Vector unknowns = unpolarized();
      unknowns.tail(reach_.size()) = trials[trial];
      const Matrix rows = groups_.measurement_matrix(moved(unknowns));
      const Matrix terms = lamp.covariance.whiten(rows.col(0).cwiseInverse().asDiagonal() * rows.rightCols(3));
      const Vector gradient = terms.transpose() * seen;
      const Vector state =
          Cholesky(terms.transpose() * terms + Matrix::Identity(3, 3) / (usual_degree * usual_degree)).solve(gradient);
      gains[trial] = gradient.dot(state);
      unknowns.head(3) = state / std::max(1.0, state.norm() / 0.8);
      trials[trial] = unknowns;
    });
    Index best = 0;
    gains.maxCoeff(&best);
    return trials[best];
  }

  Solution refine(const Vector& start, const LampBelief& lamp) const {
    return least_squares(
        [&](const Vector& unknowns) {
          Vector residuals(logs_.size() + unknowns.size());
          residuals << lamp.covariance.whiten(lamp_logs(unknowns)), unknowns.cwiseQuotient(spreads());
          return residuals;
        },
        start, 12);
  }

  /// What the unknowns cost as an explanation, in the units of a lamp's cost.
  double price_of(const Solution& solution) const {
    const Matrix scale = spreads().cwiseInverse().asDiagonal();
    return (scale * solution.values).squaredNorm() - Cholesky(scale * solution.covariance * scale).log_determinant();
  }

  /// The uncertainty of the state, over the directions that write fringes.
  double standard_deviation(const Solution& solution) const {
    const Matrix fringes = groups_.measurement_matrix(nominal_).rightCols(3);
    const Matrix centered = fringes.rowwise() - fringes.colwise().mean();
    const Matrix share = centered.transpose() * centered / centered.squaredNorm();
    return std::sqrt((share * solution.covariance.topLeftCorner(3, 3)).trace());
  }

 private:
  Vector at(const Vector& nm) const {
    return (2 * nm.array() - nm_.minCoeff() - nm_.maxCoeff()) / (nm_.maxCoeff() - nm_.minCoeff());
  }

  Vector spreads() const {
    Vector spreads(first_plate + reach_.size());
    spreads << Vector::Constant(3, usual_degree), Vector::Constant(3, usual_slope), reach_.cwiseMax(1e-3);
    return spreads;
  }

  Modulator moved(const Vector& unknowns) const {
    return with_phase_errors(nominal_, unknowns.tail(reach_.size()), nm_.mean());
  }

  Vector read(const Matrix& rows, const Vector& unknowns, const Vector& nm) const {
    const Vector polarized =
        rows.rightCols(3) * unknowns.head(3) + (rows.rightCols(3) * unknowns.segment(3, 3)).cwiseProduct(at(nm));
    return (rows.col(0) + polarized).cwiseMax(1e-3 * rows.col(0));
  }

  Vector lamp_logs(const Vector& unknowns) const {
    return logs_.array() - (2 * read(groups_.measurement_matrix(moved(unknowns)), unknowns, nm_)).array().log();
  }

  const Modulator& nominal_;
  BandGroups groups_;
  Vector nm_;
  Vector reach_;
  Vector logs_;
};

}  // namespace

WhitePolarization::WhitePolarization(const Modulator& modulator, const Bands& bands, const Vector& spectrum,
                                     const Job& job)
    : readings(modulator.measurement_matrix(bands).col(0)) {
  std::vector<bool> empty(bands.count());
  for (Index band = 0; band < bands.count(); ++band) empty[band] = !(spectrum[band] > 0.01 * spectrum.maxCoeff());
  doubtful = std::count(empty.begin(), empty.end(), false) < 12;
  if (doubtful) return;
  const Fit fit(modulator, bands, spectrum, empty);
  const auto plain = fit.lamp_at(fit.unpolarized());
  auto lamp = plain;
  Solution found{fit.best_start(plain, job), {}, {}};
  for (int round = 0; round < 3; ++round) {
    job.check();
    lamp = fit.lamp_at(found.values);
    found = fit.refine(found.values, lamp);
  }
  doubtful = fit.standard_deviation(found) > 0.025;
  // Lines are not the Gaussian roughness that they are weighed as, and can pass for weak fringes.
  const double convincing = doubtful ? 40 : 16;
  if (fit.lamp_at(found.values).cost + fit.price_of(found) + convincing > plain.cost) return;
  readings = fit.readings(found.values, bands);
  degree = found.values.head(3).norm();
}

}  // namespace spi
