#pragma once

#include <variant>

#include "spectrometer/lenslet_remapper.hpp"
#include "spectrometer/slit_remapper.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {

/// A spectrometer's frames into cubes, against the references.
class FrameRemapper {
 public:
  /// Refuses frames that are not this spectrometer's.
  FrameRemapper(const Format& frames, const Instrument& instrument, const Levels& levels, const ReferenceFiles& files,
                const Job& job);

  const Format& output() const { return output_; }
  void remap(const Frame& frame, CubeSpan cube) const;

  std::int64_t defects = 0;  // among the pixels in use
  bool doubtful_white = false;

 private:
  void weigh_white(References& references, const Spectrometer& spectrometer, const Instrument& instrument,
                   const Job& job);

  Levels levels_;
  Format output_;
  std::optional<std::variant<LensletRemapper, SlitRemapper>> remapper_;
};

}  // namespace spi
