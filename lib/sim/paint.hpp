#pragma once

#include <array>
#include <cstdint>

namespace spi {

/// A reflectance: a floor, a peak and a step up toward the red, which give the color, and the narrow absorption bands
/// of its dyes, which make it as rough as measured paints are.
struct Paint {
  struct Shape {
    double floor, peak, peak_nm, peak_width, step, step_nm;
  };

  /// `seed` draws the steepness of the step and the dyes. A gray has none.
  Paint(const Shape& outline, std::uint32_t seed);

  /// Of any color, with its features between these wavelengths.
  static Paint random(std::uint32_t seed, double first_nm, double last_nm);

  double at(double nm) const;

 private:
  struct Dye {
    double depth = 0;  // in the logarithm
    double nm = 1;
    double width_share = 1;  // of its wavelength
  };

  Shape shape_;
  double step_share_;  // its width, of its wavelength
  std::array<Dye, 3> dyes_;
};

/// Evenly from `low` to `high`, and the same on any machine for one seed and `index`.
double drawn(std::uint32_t seed, std::uint32_t index, double low, double high);

}  // namespace spi
