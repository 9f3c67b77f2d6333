#include "demod/plate_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/linear_algebra.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace spi {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

/// Plates are moved by offsets in radians of retardance at the middle wavelength, in which they all behave alike.
class Search {
 public:
  Search(const Modulator& nominal, const BandGroups& groups, const Evidence& evidence, const Job& job)
      : nominal_(nominal),
        groups_(groups),
        evidence_(evidence),
        spectra_(evidence.spectra),
        job_(job),
        per_mm_(nominal.retarders.size()),
        reach_(per_mm_.size()) {
    for (Index plate = 0; plate < per_mm_.size(); ++plate) {
      per_mm_[plate] = phase_per_mm(nominal.retarders[plate], spectra_.nm.mean());
      reach_[plate] = nominal.retarders[plate].tolerance_mm * per_mm_[plate];
    }
  }

  std::vector<Thickness> run() {
    std::vector<Thickness> found;
    for (const auto& plate : nominal_.retarders) found.push_back({plate.thickness_mm, unknown});
    Vector offsets = best_on_grid();
    if (!shows_polarization(offsets)) return found;
    offsets = refine(offsets, {0, 1, 2, 2});
    Vector spread = uncertainty(offsets);
    // The least certain plate returns to its nominal thickness if that is plausible, and the others then make up for
    // it.
    for (Index round = 0; round < offsets.size(); ++round) {
      const Vector doubt =
          (reach_.array() > 0 && spread.array() > known_phase && offsets.array().abs() < 3 * spread.array())
              .select(spread, 0);
      Index plate = 0;
      if (doubt.maxCoeff(&plate) == 0) break;
      reach_[plate] = offsets[plate] = 0;
      offsets = refine(offsets, {2});
      spread = uncertainty(offsets);
    }
    for (Index plate = 0; plate < offsets.size(); ++plate) {
      if (reach_[plate] > 0)
        found[plate] = {found[plate].mm + offsets[plate] / per_mm_[plate], spread[plate] / per_mm_[plate]};
    }
    return found;
  }

 private:
  Modulator moved(const Vector& offsets) const {
    auto modulator = nominal_;
    for (Index plate = 0; plate < offsets.size(); ++plate) {
      if (offsets[plate] != 0) modulator.retarders[plate].thickness_mm += offsets[plate] / per_mm_[plate];
    }
    return modulator;
  }

  Matrix rows_at(const Vector& offsets) const { return groups_.rows(moved(offsets)); }

  Vector costs_of(const std::vector<Vector>& trials, const SpectralPrior& prior) const {
    Vector costs(trials.size());
    parallel_each(static_cast<int>(trials.size()), [&](int trial) {
      job_.check();
      costs[trial] = prior.cost(spectra_, rows_at(trials[trial]));
    });
    return costs;
  }

  /// Half a wave of error looks like another scene, so descent from the nominal value is not enough.
  Vector best_on_grid() const {
    constexpr double most_trials = 1500;
    double step = 0.45;
    while (((reach_.array() / step).ceil() * 2 + 1).prod() > most_trials && step < reach_.maxCoeff()) step *= 1.1;
    std::vector<Vector> trials{Vector::Zero(reach_.size())};
    for (Index plate = 0; plate < reach_.size(); ++plate) {
      const auto steps = static_cast<int>(std::ceil(reach_[plate] / step));
      for (const auto& trial : std::vector(trials)) {
        for (int at = -steps; at <= steps; ++at) {
          if (at != 0) trials.emplace_back(trial + Vector::Unit(reach_.size(), plate) * reach_[plate] * at / steps);
        }
      }
    }
    Index best = 0;
    costs_of(trials, SpectralPrior::generic(spectra_, rows_at(trials[0]))).minCoeff(&best);
    return trials[best];
  }

  bool shows_polarization(const Vector& offsets) const {
    const Matrix rows = rows_at(offsets);
    auto prior = SpectralPrior::generic(spectra_, rows);
    const double polarized = prior.cost(spectra_, rows);
    prior.polarized *= 1e-3;
    return polarized < prior.cost(spectra_, rows);
  }

  /// Alternates between learning the prior, with so many rounds, and Newton steps on the plates.
  Vector refine(Vector offsets, std::initializer_list<int> stages) const {
    for (const int rounds : stages) {
      auto prior = SpectralPrior::learn(spectra_, rows_at(offsets), rounds, job_);
      // The learned S0 shapes hold this trial's errors, and would hold the search in place.
      prior.intensity = prior.stationary;
      for (const double probe : {0.15, 0.05, 0.02}) offsets = newton_step(offsets, probe, prior);
    }
    return offsets;
  }

  Vector newton_step(const Vector& offsets, double probe, const SpectralPrior& prior) const {
    const auto count = offsets.size();
    const auto nudge = [&](Index plate) -> Vector {
      return Vector::Unit(count, plate) * (reach_[plate] > 0 ? probe : 0);
    };
    std::vector<Vector> trials{offsets};
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j <= i; ++j) {
        for (const double sign : {1, -1})
          trials.emplace_back(offsets + sign * (i == j ? nudge(i) : Vector(nudge(i) + nudge(j))));
      }
    }
    const Vector costs = costs_of(trials, prior);
    const auto second_difference = [&](Index i, Index j) {
      return costs.segment(1 + i * (i + 1) + 2 * j, 2).sum() - 2 * costs[0];
    };
    Vector slope(count);
    Matrix curvature(count, count);
    for (Index i = 0; i < count; ++i) {
      slope[i] = (costs[1 + i * (i + 3)] - costs[2 + i * (i + 3)]) / 2;
      for (Index j = 0; j <= i; ++j) {
        curvature(i, j) = curvature(j, i) =
            i == j ? second_difference(i, i)
                   : (second_difference(i, j) - second_difference(i, i) - second_difference(j, j)) / 2;
      }
    }
    const auto [values, vectors] = eigen_decomposition(curvature);
    const Vector step =
        -probe * vectors * (vectors.transpose() * slope).cwiseQuotient(values.cwiseAbs().cwiseMax(1e-9));
    trials = {offsets};
    for (const double share : {2.0, 1.0, 0.5, 0.2}) {
      trials.emplace_back((offsets + share * step / std::max(1.0, step.norm())).cwiseMin(reach_).cwiseMax(-reach_));
    }
    Index best = 0;
    costs_of(trials, prior).minCoeff(&best);
    return trials[best];
  }

  /// A plate's error looks like polarization that turns with wavelength. So it is known to within the turning that is
  /// left in the scene, and to within the noise.
  Vector uncertainty(const Vector& offsets) const {
    const auto modulator = moved(offsets);
    const Matrix rows = groups_.rows(modulator);
    const Matrix white = spectra_.whiten(rows);
    const Matrix stokes = SpectralPrior::learn(spectra_, rows, 2, job_).estimate(spectra_, rows, evidence_.typical);
    const auto bands = rows.rows();
    const auto count = offsets.size();
    std::vector<Matrix> slopes;
    for (Index plate = 0; plate < count; ++plate) {
      slopes.emplace_back(reach_[plate] > 0
                              ? Matrix(spectra_.whiten(rows_per_mm(modulator, plate, groups_)) / per_mm_[plate])
                              : Matrix::Zero(bands, 4));
    }
    Matrix information = 1e-12 * Matrix::Identity(count, count);
    double turning = 0;
    for (Index cluster = 0; cluster < stokes.cols(); ++cluster) {
      const Matrix spectrum = stokes.col(cluster).reshaped(bands, 4);
      const Matrix steady =
          spectrum.col(0).asDiagonal() * white.rightCols(3);  // the fringes of an unchanging polarization
      const Matrix normal = steady.transpose() * steady;
      const Cholesky fit(normal + (1e-6 * normal.trace() + 1e-30) * Matrix::Identity(3, 3));
      const Vector fringes = white.rightCols(3).cwiseProduct(spectrum.rightCols(3)).rowwise().sum();
      const Vector state = fit.solve(steady.transpose() * fringes);
      Matrix effects(bands, count);
      for (Index plate = 0; plate < count; ++plate)
        effects.col(plate) = spectrum.col(0).cwiseProduct(slopes[plate].rightCols(3) * state);
      effects -= steady * fit.solve(steady.transpose() * effects);
      information += evidence_.pixels[cluster] * effects.transpose() * effects;
      turning += evidence_.pixels[cluster] * (fringes - steady * state).squaredNorm();
    }
    // The turning has about three directions, of which a plate mimics one, and a scene has a few unrelated states.
    constexpr double independent_turnings = 8;
    const double noise = spectra_.floor * evidence_.pixels.sum();
    return (Cholesky(information).inverse().diagonal() * (turning / independent_turnings + noise)).cwiseSqrt();
  }

  const Modulator& nominal_;
  const BandGroups& groups_;
  const Evidence& evidence_;
  const Spectra& spectra_;
  const Job& job_;
  Vector per_mm_;
  Vector reach_;  // 0 for a plate that stays
};

}  // namespace

double phase_per_mm(const Retarder& plate, double nm) {
  return plate.material ? 2 * std::numbers::pi * plate.waves(nm) / plate.thickness_mm : 1;
}

Matrix rows_per_mm(const Modulator& modulator, std::size_t plate, const BandGroups& groups) {
  constexpr double step_mm = 1e-7;
  auto thicker = modulator;
  thicker.retarders[plate].thickness_mm += step_mm;
  return (groups.rows(thicker) - groups.rows(modulator)) / step_mm;
}

std::vector<Thickness> search_plates(const Modulator& nominal, const BandGroups& groups, const Evidence& evidence,
                                     const Job& job) {
  return Search(nominal, groups, evidence, job).run();
}

}  // namespace spi
