#pragma once

#include <optional>

#include "cube/planes.hpp"
#include "cube/region.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi {

/// A mean spectrum, and where on the sensor each value comes from.
struct Spectrum {
  Vector places;
  Vector values;  // NaN where no pixel had one
};

/// The mean of the finite pixels in `boxes` of a sensor frame, in bins of `bin` places.
Spectrum spectrum_of(CubeView frame, const Dispersion& dispersion, const std::vector<Box>& boxes, int bin);

/// A lenslet camera or a slit spectrograph, whichever an instrument describes.
struct Spectrometer {
  explicit Spectrometer(const Instrument& instrument);

  /// The format of the cube that its frames become.
  Format cube_format(const Format& frames) const;
  /// The parts of the sensor that see `field`, which is in pixels of the cube.
  std::vector<Box> boxes_seeing(const Box& field) const;
  /// So many places hold no more than one wavelength's worth of detail.
  int natural_bin() const;

  Dispersion dispersion;
  std::optional<LensletCamera> lenslets;
  Bands bands;
  Box field{};  // the whole cube
};

/// The camera, if remap made this cube from lenslets. The stream's own instrument tells; one named later does not.
/// Refuses such a cube that has been cropped since.
std::optional<LensletCamera> lenslets_behind(const Format& cube);

}  // namespace spi
