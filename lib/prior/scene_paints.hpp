#pragma once

#include "prior/spectrum_fit.hpp"

namespace spi {

/// The mean and the covariance of a scene's paints, by maximum likelihood. One spectrum confuses some bends with
/// polarization, but another state confuses others, and a matte paint none.
class ScenePaints {
 public:
  /// Writes them into `light`.
  ScenePaints(const SpectralPrior& prior, std::vector<const Posterior*> teachers, Illumination& light);

  /// The same covariance from the other paints that are most like this one, which bend where it does.
  Matrix covariance_near(const Illumination& light, const Posterior& posterior) const;

 private:
  std::vector<const Posterior*> teachers_;
  Matrix basis_;
  std::vector<Matrix> moments_;  // of each teacher's coordinates in the basis, about their mean
  Matrix curves_;                // each teacher's log S0, less that mean and its brightness
};

}  // namespace spi
