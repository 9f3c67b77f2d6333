#pragma once

#include "prior/spectrum_fit.hpp"

namespace spi {

/// A lamp's lines pass for the same false state in every spectrum. Most scenes have matte surfaces, so a state that
/// many different paints share is taken for that, as far as the lamp's own ambiguity allows.
struct MatteConsensus {
  /// `mean` is the fit that the lamp came from, and `posteriors` were fitted under that lamp.
  MatteConsensus(const SpectralPrior& prior, const Posterior& mean, const std::vector<const Posterior*>& posteriors);

  double probability = 0;  // that the shared state is the lamp's doing
  Vector log_fringes;      // of that state, which then belong to the lamp
};

}  // namespace spi
