#pragma once

#include "sensor/counts.hpp"
#include "sensor/references.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi {

/// Gathers a sensor frame's sub-images into bands: cubic in x, y and wavelength. What draws on a clipped pixel, or
/// mostly on a defect, is NaN.
class LensletRemapper {
 public:
  explicit LensletRemapper(const LensletCamera& camera, const References* references = nullptr);

  void remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const;

  /// A sub-image along one axis. Scene pixel i is the weighted sum of the sensor's `origin + i` and the next three.
  struct Axis {
    int origin;
    int first;  // the sensor pixels that belong to the sub-image; taps beyond them repeat the edge
    int last;
    std::array<float, 4> weights;

    int pixel(int at) const { return std::clamp(origin + at, first, last); }
  };

  /// The references act on a strip's samples, where each value is read once instead of four times. Rows are samples.
  struct StripReferences {
    PackedMaps maps;
    Defects bridged;  // among the columns that the samples are interpolated from
    Defects unknown;
  };

 private:
  StripReferences references_for(const Strip& strip, const References& references) const;

  std::vector<std::array<Axis, 2>> lenslets_;
  std::vector<Strip> strips_;
  std::vector<StripReferences> references_;
};

}  // namespace spi
