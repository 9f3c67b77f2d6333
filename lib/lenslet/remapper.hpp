#pragma once

#include "lenslet/camera.hpp"
#include "sensor/counts.hpp"

namespace spi {

/// Gathers a sensor frame's sub-images into bands: cubic in x, y and wavelength. What draws on a clipped pixel is NaN.
class Remapper {
 public:
  explicit Remapper(const LensletCamera& camera);

  void remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const;

  /// A sub-image along one axis. Scene pixel i is the weighted sum of the sensor's `origin + i` and the next three.
  struct Axis {
    int origin;
    int first;  // the sensor pixels that belong to the sub-image; taps beyond them repeat the edge
    int last;
    std::array<float, 4> weights;
  };

 private:
  std::vector<std::array<Axis, 2>> lenslets_;
  std::vector<Strip> strips_;
};

}  // namespace spi
