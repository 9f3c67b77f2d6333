#pragma once

#include <cstdint>
#include <vector>

#include "cube/frame.hpp"

namespace spi {

/// A simulated sensor's electronics: shot noise, read noise, black level, clipping and rounding.
class Readout {
 public:
  /// `noise` is the shot noise at full scale, as a fraction of it. Read noise is a tenth of that.
  Readout(const Levels& levels, double noise, std::uint32_t seed);

  /// Sets the pixel format and the levels of the frames that it fills.
  void describe(Format& frames) const;

  /// Fills a row from `light`, in fractions of full scale. The noise depends only on seed, frame number and row.
  void read_row(const float* light, int y, Frame& frame) const;

 private:
  Levels levels_;
  float noise_;
  std::uint32_t seed_;
  std::vector<float> normals_;
};

}  // namespace spi
