#include "prior/self_calibration.hpp"

#include <algorithm>
#include <utility>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int least_states = 3;      // one is a film as well as a plate, and two cannot outvote each other
constexpr double known_phase = 0.1;  // radians; it turns an angle by at most 3°
constexpr double convincing_sigmas = 3;
constexpr double decisive_cost = 20;  // odds of 20,000, of which a grid of some hundred trials takes its share
constexpr double widest_error = 0.1;  // of a thickness, that the test looks for
constexpr std::size_t most_witnesses = 16;
constexpr std::size_t witnesses_of_a_state = 2;

std::vector<Observation> choose_witnesses(const std::vector<const Observation*>& spectra,
                                          const std::vector<const Posterior*>& posteriors) {
  std::vector<Observation> witnesses;
  const auto states = group_by_state(posteriors, 0);
  // Each state gets one before any gets a second.
  for (std::size_t member = 0; member < witnesses_of_a_state; ++member) {
    for (const auto& members : states) {
      if (member < members.size() && witnesses.size() < most_witnesses) witnesses.push_back(*spectra[members[member]]);
    }
  }
  return witnesses;
}

/// One scene's test of a belief.
struct PlateTest {
  std::shared_ptr<const SpectralPrior> prior;
  Modulator nominal;
  Vector reach;
  Vector wide_reach;
  PlateBelief belief;
  std::vector<Observation> witnesses;

  PlateBelief operator()(const Job& job) {
    const PlateEvidence evidence(*prior, nominal, witnesses, job);
    if (belief.held) retest(evidence);
    if (!belief.held && reach.any()) search(evidence, job);
    if (belief.held || !reach.any()) belief.squared_error = belief.deviations.squaredNorm();

    const auto wide = evidence.search(wide_reach);
    const Vector outside = (wide.offsets.cwiseAbs() - reach - convincing_sigmas * wide.deviations).cwiseMax(0);
    belief.contradicted = outside.any() && evidence.cost(wide.offsets) + decisive_cost < evidence.cost(belief.offsets);
    if (belief.contradicted) belief.squared_error = (wide.offsets - belief.offsets).squaredNorm();
    return belief;
  }

  /// A birefringent sample contradicts any plates. So what is held goes only if several states agree on something else,
  /// or if the scene speaks for the nominal plates, which no sample would mimic.
  void retest(const PlateEvidence& evidence) {
    const auto found = evidence.search(reach);
    const Eigen::ArrayXd limits = convincing_sigmas * (found.deviations + belief.deviations);
    if (((found.offsets - belief.offsets).array().abs() <= limits).all()) return;
    const Vector none = Vector::Zero(reach.size());
    const bool for_nominal = (found.offsets.array().abs() <= limits).all() &&
                             evidence.cost(none) + square(convincing_sigmas) / 2 < evidence.cost(belief.offsets);
    if (for_nominal || found.states >= least_states) belief = {none, reach};
  }

  /// A scene with too few states of its own is joined by the latest ones, as when one polarizer is turned.
  void search(const PlateEvidence& evidence, const Job& job) {
    auto found = evidence.search(reach);
    const auto own = found;
    auto pooled = witnesses;
    if (found.states < least_states && !belief.witnesses.empty()) {
      if (found.states == 0) pooled.clear();
      pooled.insert(pooled.end(), belief.witnesses.begin(), belief.witnesses.end());
      pooled.resize(std::min(pooled.size(), most_witnesses));
      if (found.states > 0) found = PlateEvidence(*prior, nominal, pooled, job).search(reach);
      // Earlier scenes must not outvote this one.
      const Eigen::ArrayXd limits = convincing_sigmas * (own.deviations + found.deviations);
      if (((found.offsets - own.offsets).array().abs() > limits).any()) {
        found = own;
        pooled = witnesses;
      }
    }
    const bool several = found.states >= least_states;
    belief.held = several && found.deviations.maxCoeff() <= known_phase;
    const bool moved = several && (found.offsets.array().abs() > convincing_sigmas * found.deviations.array()).any();
    belief.offsets = belief.held || moved ? found.offsets : Vector::Zero(reach.size());
    belief.deviations = several ? found.deviations : reach;
    belief.squared_error = (found.offsets - belief.offsets).squaredNorm() + found.deviations.squaredNorm();
    belief.witnesses = belief.held ? std::vector<Observation>() : pooled;
  }
};

}  // namespace

SelfCalibration::SelfCalibration(Modulator nominal, double nm, bool enabled, bool live)
    : nominal_(std::move(nominal)),
      nm_(nm),
      live_(live),
      per_mm_(nominal_.retarders.size()),
      reach_((enabled ? 1 : 0) * phase_tolerances(nominal_, nm)) {
  for (Index plate = 0; plate < per_mm_.size(); ++plate) per_mm_[plate] = phase_per_mm(nominal_.retarders[plate], nm);
  // A uniform belief within the tolerance has a third of its square as its variance.
  belief_ = {Vector::Zero(reach_.size()), reach_, false, false, reach_.squaredNorm() / 3};
}

void SelfCalibration::offer(const std::shared_ptr<const SpectralPrior>& prior,
                            const std::vector<const Observation*>& spectra,
                            const std::vector<const Posterior*>& posteriors, const Job& job) {
  if (reach_.size() == 0 || spectra.empty()) return;
  PlateTest test{prior, nominal_, reach_, reach_, belief_, choose_witnesses(spectra, posteriors)};
  for (Index plate = 0; plate < reach_.size(); ++plate)
    test.wide_reach[plate] =
        std::max(reach_[plate], widest_error * nominal_.retarders[plate].thickness_mm * per_mm_[plate]);
  // Other bands have had other witnesses.
  std::erase_if(test.belief.witnesses, [&](const Observation& old) { return old.readings.size() != prior->bands(); });
  if (live_) {
    testing_.start(std::move(test));
  } else {
    next_ = test(job);
  }
}

bool SelfCalibration::update() {
  auto next = live_ ? testing_.take() : std::exchange(next_, std::nullopt);
  if (!next) return false;
  const bool moved = next->offsets != belief_.offsets;
  belief_ = std::move(*next);
  return moved;
}

Modulator SelfCalibration::modulator() const {
  auto modulator = with_phase_errors(nominal_, belief_.offsets, nm_);
  for (auto& plate : modulator.retarders) plate.tolerance_mm *= belief_.held ? 0 : 1;
  return modulator;
}

std::vector<double> SelfCalibration::uncertainties_mm() const {
  std::vector<double> mm;
  for (Index plate = 0; plate < reach_.size(); ++plate)
    mm.push_back(reach_[plate] > 0 ? belief_.deviations[plate] / per_mm_[plate]
                                   : nominal_.retarders[plate].tolerance_mm);
  return mm;
}

}  // namespace spi
