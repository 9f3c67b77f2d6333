#pragma once

#include <vector>

#include "instrument/instrument.hpp"
#include "numeric/interpolation.hpp"

namespace spi {

/// Lenslets behind which a variable filter gives each sensor row its own wavelength.
struct LensletCamera {
  explicit LensletCamera(const Instrument& instrument);

  /// At which a lenslet samples a row of the scene.
  double nm_at(int lenslet, double y) const {
    return filter.nm_at(filter.place_of(corners[lenslet][0] + (side - 1) / 2.0, corners[lenslet][1] + y));
  }

  int width;
  int height;
  int side;                                    // of a sub-image
  std::vector<std::array<double, 2>> corners;  // where each sub-image's first pixel falls on the sensor
  Dispersion filter;
  Vector centers_nm;
};

/// Where each sub-image's first pixel falls on a sensor of this size, row by row.
std::vector<std::array<double, 2>> corners_of(const Lenslets& lenslets, std::array<int, 2> sensor);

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
