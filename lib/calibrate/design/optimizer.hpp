#pragma once

#include "calibrate/design/assessment.hpp"

namespace spi {

/// The RMS error, as a fraction of S0, that the best linear reconstruction makes in the seen combinations, over scenes
/// with the spectra of paints and a polarization that drifts with wavelength. Thin plates let the spectrum pass for
/// fringes, and thick ones lose their contrast; this weighs the two.
double expected_error(const Modulator& modulator, const Sampled& sampled, double noise);

/// The thicknesses and angles of one or two plates that make it least, before this polarizer.
std::vector<Retarder> best_plates(int count, const Material& material, const Polarizer& polarizer,
                                  const Sampled& sampled, double noise);

}  // namespace spi
