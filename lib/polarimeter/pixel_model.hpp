#pragma once

#include "cube/planes.hpp"
#include "io/files.hpp"
#include "optics/mosaic_pattern.hpp"

namespace spi {

/// Each pixel of a mosaic reads gain × (S0 + diattenuation × (S1 cos 2 angle + S2 sin 2 angle)) / 2. NaN marks a dead
/// one.
struct PixelModel {
  enum Plane { gain, angle_deg, diattenuation };

  /// Refuses a file that is not for frames of this size, or whose checksum differs.
  static PixelModel read(const Path& path, std::optional<std::uint32_t> checksum, int width, int height);
  void write(const Path& path, bool overwrite) const;

  /// What the pixel reads of S1 and S2, relative to S0.
  std::array<float, 2> analyzer(int x, int y) const;

  Cube planes;
};

/// The same for a perfect pixel.
std::array<float, 2> ideal_analyzer(int angle_deg);

/// Each pixel's mean over the like pixels within some dozens, which lie `period` apart. NaN is left out.
Cube local_means(CubeView plane, int period);

}  // namespace spi
