#include "demod/prior/self_calibration.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spi {

SelfCalibration::SelfCalibration(const Modulator& nominal, Calibrating mode)
    : nominal_(nominal), modulator_(nominal), mode_(mode) {
  for (const auto& plate : nominal.retarders) uncertainties_mm_.push_back(plate.tolerance_mm);
}

bool SelfCalibration::searching() const {
  return mode_ != Calibrating::off &&
         std::ranges::any_of(nominal_.retarders, [](const Retarder& plate) { return plate.tolerance_mm > 0; });
}

bool SelfCalibration::update(const Scene& scene, bool new_scene, const BandGroups& groups, const Job& job) {
  if (!searching()) return false;
  const double nm = scene.spectra.nm.mean();
  if (pending_.valid())
    return pending_.wait_for(std::chrono::seconds(0)) == std::future_status::ready && accept(pending_.get(), nm);

  // A stream that keeps failing to tell is asked less and less often; an unchanged scene seldom.
  const int pause = new_scene ? std::min(1 << std::clamp(attempts_ - 4, 0, 5), 32) : 100;
  if (attempts_ > 0 && ++frames_since_attempt_ < pause) return false;
  ++attempts_;
  frames_since_attempt_ = 0;
  const auto clusters = scene.clusters(24);
  if (clusters.pixels.size() == 0) return false;
  Evidence evidence{scene.spectra, scene.subspace.basis * clusters.scores, clusters.pixels};
  if (mode_ == Calibrating::waiting) return accept(search_plates(nominal_, groups, evidence, job), nm);

  std::packaged_task search([nominal = nominal_, groups, evidence = std::move(evidence),
                             threads = thread_count()](const std::stop_token& stop) {
    const ThreadLimit limit(threads);
    return search_plates(nominal, groups, evidence, {stop});
  });
  pending_ = search.get_future();
  searcher_ = std::jthread(std::move(search));
  return false;
}

bool SelfCalibration::accept(const std::vector<Thickness>& thicknesses, double nm) {
  bool changed = false;
  for (std::size_t index = 0; index < thicknesses.size(); ++index) {
    const auto [mm, uncertainty_mm] = thicknesses[index];
    auto& plate = modulator_.retarders[index];
    const bool known = uncertainty_mm * phase_per_mm(plate, nm) <= known_phase;
    if (!known && !(uncertainty_mm < 0.7 * uncertainties_mm_[index])) continue;
    plate.thickness_mm = mm;
    uncertainties_mm_[index] = uncertainty_mm;
    if (known) {
      plate.tolerance_mm = 0;
      nominal_.retarders[index] = plate;
    }
    changed = moved_ = true;
  }
  return changed;
}

}  // namespace spi
