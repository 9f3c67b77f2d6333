#pragma once

#include "polarimeter/correction.hpp"
#include "polarimeter/filter_design.hpp"
#include "sensor/counts.hpp"

namespace spi {

/// Turns a division-of-focal-plane frame into S0, S1 and S2. Near a clipped pixel, S1 and S2 are NaN.
class Demosaicer {
 public:
  Demosaicer(const MosaicPattern& pattern, Demosaicing method);

  /// Refuses frames smaller than the pattern.
  Format output_for(const Format& frames) const;

  /// `correction` may be null.
  void demosaic(const Frame& frame, const CountScale& scale, const MosaicCorrection* correction, CubeSpan stokes) const;

 private:
  class Band;

  MosaicPattern pattern_;
  Demosaicing method_;
  CarrierFilter polarization_;
  CarrierFilter color_;
};

/// Whether a frame shows the 4×4 cells of a colour sensor.
bool looks_like_color(const Frame& frame);

}  // namespace spi
