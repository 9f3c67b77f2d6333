#pragma once

#include <memory>

#include "cube/frame.hpp"
#include "instrument/instrument.hpp"
#include "sim/subject.hpp"

namespace spi {

/// A camera's optics and what it looks at.
class Simulator {
 public:
  virtual ~Simulator() = default;

  /// The size of its frames, and what it knows of them.
  virtual Format frames() const = 0;

  /// The format of a perfect reconstruction of such frames.
  virtual Format truth(const Format& frames) const = 0;

  /// Sets the scene for one frame.
  virtual void prepare(std::int64_t number, double seconds) = 0;

  /// Writes the light on sensor row `y`, in fractions of full scale. `light` has room for two rows.
  virtual void expose_row(int y, float* light) const = 0;

  virtual void paint_truth(CubeSpan cube) const = 0;
};

/// A lenslet camera, a spectrograph or a mosaic, whichever the instrument describes. A `copy` other than 0 has uneven
/// lenslets and polarizers, and sees some wavelengths better than others.
std::unique_ptr<Simulator> simulate_camera(const Instrument& instrument, std::unique_ptr<Subject> subject, int copy);

}  // namespace spi
