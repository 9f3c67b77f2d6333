#pragma once

#include "base/background.hpp"
#include "prior/plate_evidence.hpp"

namespace spi {

/// What is believed of the plates. Offsets from the nominal and their deviations are in radians of retardance.
struct PlateBelief {
  Vector offsets;
  Vector deviations;
  bool held = false;                        // several different states agree on every offset
  bool contradicted = false;                // thicknesses past the tolerances explain the latest scene far better
  double squared_error = 0;                 // that the offsets in use may have, for that scene
  std::vector<Observation> witnesses = {};  // of earlier scenes, while nothing is held
};

/// Finds the plates' thicknesses from a stream's scenes, and tests them against each new one.
class SelfCalibration {
 public:
  /// Without `enabled` it only tests. If `live`, the work runs beside the stream. `nm` is the middle wavelength.
  SelfCalibration(Modulator nominal, double nm, bool enabled, bool live);

  /// Offers a scene's spectra, the weightiest first, and their fits through the present plates.
  void offer(const std::shared_ptr<const SpectralPrior>& prior, const std::vector<const Observation*>& spectra,
             const std::vector<const Posterior*>& posteriors, const Job& job);

  /// Takes up what the last offer has shown, if that is known by now. True if the plates have moved.
  bool update();

  bool busy() const { return testing_.busy(); }

  /// With the best thicknesses so far. Those that are held have a tolerance of 0.
  Modulator modulator() const;

  /// For each plate, one standard deviation: 0 if it was given as exact, and its tolerance until a scene tells more.
  std::vector<double> uncertainties_mm() const;

  bool searching() const { return reach_.any() && !belief_.held; }
  const PlateBelief& belief() const { return belief_; }

 private:
  Modulator nominal_;
  double nm_;
  bool live_;
  Vector per_mm_;
  Vector reach_;  // the tolerances; 0 for a plate that stays
  PlateBelief belief_;
  std::optional<PlateBelief> next_;
  Background<PlateBelief> testing_;
};

}  // namespace spi
