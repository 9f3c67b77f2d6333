#pragma once

#include "instrument/instrument.hpp"
#include "polarimeter/pixel_model.hpp"

// A flawed copy of an instrument. All follows from the copy's number, so every capture shows the same flaws.

namespace spi {

/// With its lenslets, filter, plates and polarizer a little off.
Instrument as_built(const Instrument& nominal, int copy);

/// A mosaic's uneven polarizers. Gains are left at 1.
PixelModel flawed_polarizers(const MosaicPattern& pattern, int width, int height, int copy);

/// The share of the light that a lamp and a sensor give together at a wavelength.
double flawed_efficiency(double nm);

/// Of one lenslet at a point of its sub-image, whose sides are at ±1.
double flawed_transmittance(int copy, int lenslet, double x, double y);

/// Uneven gain, shading, dark current, and dead and hot pixels.
class FlawedSensor {
 public:
  FlawedSensor(int width, int height, int copy);
  void apply(int y, float* light) const;

 private:
  Cube maps_;  // gain and dark
};

}  // namespace spi
