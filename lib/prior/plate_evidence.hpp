#pragma once

#include "base/job.hpp"
#include "prior/spectrum_fit.hpp"

namespace spi {

/// What some spectra of unknown states tell of the plates. A wrong thickness looks like polarization that turns with
/// wavelength, so they favor the thicknesses at which their polarization is steadiest.
///
/// Plates are moved by offsets from the nominal, in radians of retardance at the middle wavelength.
class PlateEvidence {
 public:
  PlateEvidence(const SpectralPrior& prior, Modulator nominal, std::vector<Observation> witnesses, const Job& job);

  struct Found {
    Vector offsets;
    Vector deviations;
    int states;  // how many different ones are polarized enough to tell
  };

  /// The likeliest offsets within ±`reach`.
  Found search(const Vector& reach) const;

  /// Twice the negative log-evidence, tempered, with each state counted once.
  double cost(const Vector& offsets) const;

 private:
  struct Quadratic;
  struct Fitted;

  Matrix rows_at(const Vector& offsets) const;
  Vector best_on_grid(const Vector& reach) const;
  Fitted fit_at(const Vector& offsets) const;
  std::vector<Quadratic> votes_at(const Vector& offsets, const Vector& reach) const;

  const SpectralPrior& prior_;
  Modulator nominal_;
  std::vector<Observation> witnesses_;
  Illumination light_;  // none that was learned through wrong plates
  const Job& job_;
};

/// Each plate's tolerance, in radians of retardance at `nm`.
Vector phase_tolerances(const Modulator& modulator, double nm);

}  // namespace spi
