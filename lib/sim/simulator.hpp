#pragma once

#include <memory>

#include "cube/frame.hpp"
#include "instrument/instrument.hpp"
#include "sim/chart.hpp"
#include "sim/readout.hpp"

namespace spi {

/// A camera looking at the chart.
class Simulator {
 public:
  virtual ~Simulator() = default;

  /// The size of its frames, and what it knows of them.
  virtual Format frames() const = 0;

  /// The format of a perfect reconstruction of such frames.
  virtual Format truth(const Format& frames) const = 0;

  /// The wavelength at which each of the truth's bands is taken.
  virtual Vector truth_nm() const = 0;

  /// Writes the light on sensor row `y`, in fractions of full scale. `light` has room for two rows.
  virtual void expose_row(const Chart& chart, int y, float* light) const = 0;

  void expose(const Chart& chart, const Readout& readout, Frame& frame) const;
};

/// A lenslet camera or a mosaic one, whichever the instrument describes.
std::unique_ptr<Simulator> simulate(const Instrument& instrument);

}  // namespace spi
