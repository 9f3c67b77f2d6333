#pragma once

#include <array>
#include <vector>

#include "optics/modulator.hpp"

namespace spi {

/// How wavelength runs over a sensor: down its rows behind a variable filter, or along its columns in a spectrograph.
/// A place is a row or a column at the middle of the sensor, in pixels.
struct Dispersion {
  bool along_columns = false;
  std::array<int, 2> sensor{1, 1};
  std::vector<double> nm = {};       // at evenly spaced places, from the first to the last
  std::vector<double> fwhm_nm = {};  // likewise, or one for all; none where `fwhm_fraction` gives the widths
  double fwhm_fraction = 0;
  /// A spectral line lies slant × u + smile × u² pixels beyond its place, where u runs from −1 to 1 across the sensor.
  double slant_px = 0;
  double smile_px = 0;

  int length() const { return sensor[along_columns ? 0 : 1]; }
  int breadth() const { return sensor[along_columns ? 1 : 0]; }
  double shift_at(double across) const {
    const double u = (2 * across + 1) / breadth() - 1;
    return (slant_px + smile_px * u) * u;
  }
  double place_of(double x, double y) const { return along_columns ? x - shift_at(y) : y - shift_at(x); }
  double nm_at(double place) const;
  double place_at(double wavelength) const;
  /// Bands at these centres, as wide as the optics make them.
  Bands bands_at(const Vector& centers) const;

  bool operator==(const Dispersion&) const = default;
};

}  // namespace spi
