#include "demod/prior/plate_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "demod/prior/steady_state.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"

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
    offsets = refine(offsets);
    Vector spread = polish(offsets);
    // The least certain plate returns to its nominal thickness if that is plausible, and the others then make up for
    // it.
    for (Index round = 0; round < offsets.size(); ++round) {
      const Vector deviations =
          (reach_.array() > 0 && spread.array() > known_phase && offsets.array().abs() < 3 * spread.array())
              .select(spread, 0);
      Index plate = 0;
      if (deviations.maxCoeff(&plate) == 0) break;
      reach_[plate] = offsets[plate] = 0;
      spread = polish(offsets);
    }
    for (Index plate = 0; plate < offsets.size(); ++plate) {
      if (reach_[plate] > 0)
        found[plate] = {found[plate].mm + offsets[plate] / per_mm_[plate], spread[plate] / per_mm_[plate]};
    }
    return found;
  }

 private:
  Modulator moved(const Vector& offsets) const { return with_phase_errors(nominal_, offsets, spectra_.nm.mean()); }

  Matrix rows_at(const Vector& offsets) const { return groups_.measurement_matrix(moved(offsets)); }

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
    const auto trials = grid_within(reach_, 0.45, 1500);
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
  Vector refine(Vector offsets) const {
    for (const int rounds : {0, 1}) {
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

  /// Gauss–Newton steps on what the clusters say together. Returns each plate's standard deviation.
  Vector polish(Vector& offsets) const {
    const auto count = offsets.size();
    const Matrix start_rows = rows_at(offsets);
    const auto prior = SpectralPrior::learn(spectra_, start_rows, 2, job_);
    const Matrix stokes = prior.estimate(spectra_, start_rows, evidence_.typical);
    std::vector<SteadyState> clusters;
    for (Index cluster = 0; cluster < stokes.cols(); ++cluster) {
      clusters.emplace_back(spectra_, prior.stationary, evidence_.typical.col(cluster), evidence_.pixels[cluster],
                            stokes.col(cluster));
    }
    Matrix covariance;
    for (int step = 0; step < 6; ++step) {
      job_.check();
      const auto modulator = moved(offsets);
      const Matrix rows = spectra_.whiten(groups_.measurement_matrix(modulator));
      std::vector<Matrix> slopes(count, Matrix::Zero(rows.rows(), 4));
      for (Index plate = 0; plate < count; ++plate) {
        if (reach_[plate] > 0) slopes[plate] = spectra_.whiten(rows_per_mm(modulator, plate, groups_)) / per_mm_[plate];
      }
      std::vector<PlateVote> votes(clusters.size());
      parallel_each(static_cast<int>(votes.size()),
                    [&](int cluster) { votes[cluster] = clusters[cluster].vote(rows, slopes); });
      PlateVote all{1e-6 * Matrix::Identity(count, count), Vector::Zero(count)};
      for (const auto& vote : votes) all = {all.information + vote.information, all.gradient + vote.gradient};
      covariance = Cholesky(all.information).inverse();
      offsets = (offsets + (covariance * all.gradient).cwiseMin(0.3).cwiseMax(-0.3)).cwiseMin(reach_).cwiseMax(-reach_);
    }
    // Clusters are not independent: several share each state, and each spectrum.
    constexpr double alike = 4;
    return (alike * covariance.diagonal()).cwiseSqrt();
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

Matrix rows_per_mm(const Modulator& modulator, std::size_t plate, const BandGroups& groups) {
  constexpr double step_mm = 1e-7;
  auto thicker = modulator;
  thicker.retarders[plate].thickness_mm += step_mm;
  return (groups.measurement_matrix(thicker) - groups.measurement_matrix(modulator)) / step_mm;
}

std::vector<Thickness> search_plates(const Modulator& nominal, const BandGroups& groups, const Evidence& evidence,
                                     const Job& job) {
  return Search(nominal, groups, evidence, job).run();
}

}  // namespace spi
