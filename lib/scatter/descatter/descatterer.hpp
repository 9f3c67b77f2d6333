#pragma once

#include <memory>
#include <string>

#include "cube/frame.hpp"

namespace spi {

enum class Descattering { dehaze, difference, dark_channel };

struct DescatterOptions {
  Descattering method = Descattering::dehaze;
  std::string background;  // "x,y,width,height"; empty to find it
  double strength = 0.8;
  double steadiness = 0.9;

  bool operator==(const DescatterOptions&) const = default;
};

/// Takes the veil of haze or turbid water off Stokes frames. The result is a picture to look at, with its contrast
/// stretched, and no measurement.
class Descatterer {
 public:
  Descatterer(const Format& stokes, const DescatterOptions& options);
  ~Descatterer();

  bool in_color() const;

  /// Draws into a GRAY8, GRAY16_LE or RGB picture. Returns the veil's degree of polarization.
  double draw(CubeView stokes, Frame& picture);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace spi
