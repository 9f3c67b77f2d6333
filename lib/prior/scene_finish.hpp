#pragma once

#include "prior/spectrum_fit.hpp"

namespace spi {

/// The few curves along the spectrum that a scene's polarization is made of, as when one birefringent material is seen
/// at several angles. They tell what no single state can: how polarization turns where the fringes are too slow to show
/// it. `posteriors` lists the clearest first. Nothing for a scene of few states.
std::optional<Finish> learn_finish(const SpectralPrior& prior, const Illumination& light,
                                   const std::vector<const Posterior*>& posteriors);

}  // namespace spi
