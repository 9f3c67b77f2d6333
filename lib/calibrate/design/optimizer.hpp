#pragma once

#include "calibrate/design/paint_trial.hpp"

namespace spi {

/// The one or two plates that make the trial's error least, before this polarizer. The last stands at 45° to it and the
/// first along it, which gives the fringes their full contrast.
std::vector<Retarder> best_plates(int count, const Material& material, const Polarizer& polarizer,
                                  const PaintTrial& trial);

}  // namespace spi
