#pragma once

#include <cmath>
#include <initializer_list>

#include "cube/frame.hpp"

namespace spi {

/// Turns a sensor's counts into fractions of full scale: (count − black) × gain.
struct CountScale {
  float black;
  float gain;
  float saturation;  // this count and higher ones are clipped

  /// Scaled values from here up are clipped. It lies between two counts, so rounding cannot move one across it.
  float clipped_from() const { return (std::ceil(saturation) - 0.5F - black) * gain; }
};

/// Writes a row's samples, scaled, in the order that they lie in. True if any is clipped.
bool read_counts(const Frame& frame, int y, const CountScale& scale, float* out);

/// The same, with NaN for the clipped ones.
void read_sound_counts(const Frame& frame, int y, const CountScale& scale, float* out);

/// Each level from the first of `sources` that states it.
Levels first_stated(std::initializer_list<Levels> sources);

/// For a log.
std::string describe(const Levels& levels);

/// The scale is as stated, or the container's. Only the clipping level may come from the frame, as a plateau at a
/// customary ceiling. Refuses counts that the stated bit depth cannot hold.
CountScale scale_of(const Frame& frame, const Levels& levels);

/// Refuses frames that went through lossy compression, and unless `color_allowed`, colour ones.
void check_raw(const Format& frames, bool color_allowed = false);

/// Refuses frames that were cropped or scaled since their source described them.
void check_unscaled(const Format& frames, std::string_view way_out);

}  // namespace spi
