#pragma once

#include "instrument/instrument.hpp"
#include "polarimeter/demosaic.hpp"

namespace spi {

struct MosaicOptions {
  std::string pattern = {};
  std::string color = {};
  Demosaicing method = Demosaicing::carriers;

  bool operator==(const MosaicOptions&) const = default;
};

/// A polarization camera's frames into Stokes frames, by all that the options, the stream and the instrument tell.
class MosaicCamera {
 public:
  /// Refuses frames whose layout is unknown.
  MosaicCamera(const Format& frames, const Instrument& instrument, const MosaicOptions& options, const Levels& levels,
               const ReferenceFiles& files, const Job& job);

  const Format& output() const { return output_; }
  const MosaicPattern& pattern() const { return pattern_; }
  /// Refuses a colour sensor's frame that would be read as mono.
  void demosaic(const Frame& frame, CubeSpan stokes) const;

  std::int64_t defects() const { return correction_ ? correction_->defects() : 0; }
  bool ignores_color() const { return ignores_color_; }

 private:
  MosaicPattern pattern_;
  Demosaicer demosaicer_;
  Levels levels_;
  Format output_;
  std::optional<MosaicCorrection> correction_;
  bool watch_for_color_;
  bool ignores_color_;
};

}  // namespace spi
