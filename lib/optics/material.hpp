#pragma once

#include <array>
#include <span>
#include <string_view>

namespace spi {

/// n² = 1 + a + Σ b λ² / (λ² − c), with λ in µm.
struct Sellmeier {
  double a;
  std::array<std::array<double, 2>, 3> terms;

  double index(double nm) const;
};

/// A uniaxial crystal.
struct Material {
  std::string_view name;
  Sellmeier ordinary;
  Sellmeier extraordinary;

  /// |ne − no|: a plate's angle is that of its fast axis, whatever the crystal's sign.
  double birefringence(double nm) const;
};

std::span<const Material> materials();

/// Outside this range the formulas near their poles.
inline constexpr double shortest_nm = 180;
inline constexpr double longest_nm = 5000;

}  // namespace spi
