#pragma once

#include "instrument/instrument.hpp"
#include "view/figure.hpp"

namespace spi {

/// An instrument's bands, and how far apart its samples really lie.
struct Sampled {
  /// `fwhm_nm`, if above 0, replaces the instrument's widths.
  Sampled(const Instrument& instrument, double fwhm_nm);

  Bands bands;  // ascending
  Vector step_nm;
};

/// What a modulator can measure through a spectrometer.
struct Assessment {
  /// `noise` is that of one reading, as a fraction of S0.
  Assessment(const Modulator& modulator, const Sampled& sampled, double noise);

  std::string report() const;
  Figure figure() const;

  Bands bands;
  Matrix rows;
  double noise;
  std::vector<Stokes> unseen;
  std::vector<Stokes> seen;
  Vector contrast;       // that the bands' width leaves of the fastest fringe
  Vector per_fringe;     // samples
  Matrix band_noise;     // band by seen combination, where polarization may change along the spectrum
  double resolution_nm;  // the FWHM of the window in which it is taken as constant
  Vector mean_noise;     // of each seen combination, where it does not
};

/// The same for a polarizer mosaic, which has no spectrum.
std::string assess_mosaic(double noise);

}  // namespace spi
