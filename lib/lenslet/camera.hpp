#pragma once

#include <vector>

#include "base/interpolation.hpp"
#include "instrument/instrument.hpp"

namespace spi {

/// Lenslets behind which a variable filter gives each sensor row its own wavelength.
struct LensletCamera {
  explicit LensletCamera(const Instrument& instrument);

  double nm_at(double sensor_y) const;

  /// Bands at these centres, as wide as the filter makes them.
  Bands bands_at(const Vector& nm) const { return {nm, nm * filter.fwhm_fraction}; }

  /// The format of the cube that its frames become.
  Format cube_format(const Format& frames) const;

  int width;
  int height;
  int side;                                    // of a sub-image
  std::vector<std::array<double, 2>> corners;  // where each sub-image's first pixel falls on the sensor
  VariableFilter filter;
  Vector centers_nm;
};

/// Part of a scene row that the same lenslets see, and how their samples make up each band.
struct Strip {
  int y;
  int x_begin;
  int x_end;
  std::vector<int> lenslets;
  Vector nm;                           // at which each of them samples this row
  std::vector<std::vector<Tap>> taps;  // for each band; none where no sample is near
};

/// The strips that tile the scene, row by row. Refuses bands that the filter does not reach.
std::vector<Strip> plan_strips(const LensletCamera& camera);

}  // namespace spi
