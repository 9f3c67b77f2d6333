#pragma once

#include "numeric/interpolation.hpp"
#include "optics/dispersion.hpp"
#include "sensor/counts.hpp"
#include "sensor/references.hpp"

namespace spi {

/// The places from which a band draws: halfway to each of its neighbours.
std::array<double, 2> columns_of(const Dispersion& dispersion, const Vector& centers_nm, Index band);

/// A band of up to so many columns is interpolated, and a wider one is their mean.
inline constexpr double widest_interpolated = 1.5;

/// Turns a slit spectrograph's frame into a cube one row high, whose x is the sensor's row. What draws on a clipped
/// pixel, or mostly on a defect, is NaN.
class SlitRemapper {
 public:
  /// Refuses bands that lie off the sensor. `references` may be null.
  SlitRemapper(const Dispersion& dispersion, const Vector& centers_nm, const References* references);

  void remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const;

 private:
  void straighten(const Frame& frame, const CountScale& scale, int y, float* scratch, float* out) const;
  void find_unknown_bands();

  Dispersion dispersion_;
  std::vector<std::vector<Tap>> taps_;  // of each band, on the straightened row
  std::vector<PackedMaps> maps_;
  Defects defects_;
  std::vector<std::vector<int>> unknown_bands_;  // of each sensor row
};

}  // namespace spi
