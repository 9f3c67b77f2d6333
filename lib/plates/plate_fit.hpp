#pragma once

#include "optics/modulator.hpp"

namespace spi {

/// The mean spectra of captures of known states, under one lamp.
struct StateSpectra {
  Bands bands;
  Matrix values;  // band by capture
  Matrix states;  // component by capture
};

/// The plates and the polarizer that explain such spectra, whatever the lamp's spectrum and each capture's exposure.
struct PlateFit {
  PlateFit(const Modulator& nominal, const StateSpectra& spectra);

  /// The spectra without the lamp and the exposures, and what the fit makes of them.
  Matrix measured;
  Matrix predicted;
  Matrix exposures;  // band by capture: they may drift along the spectrum where a capture has other optics before it

  Modulator modulator;
  double residual;  // RMS, as a share of an unpolarized reading

  // One standard deviation each.
  std::vector<double> retardance_shares;
  std::vector<double> angles_deg;  // the polarizer's last
  double leakage;
};

}  // namespace spi
