#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "cube/format.hpp"

namespace spi {

enum class Quantity {
  s0,
  s1,
  s2,
  s3,
  dolp,
  aolp,
  docp,
  dop,
  ellipticity,
  analyzer,
  min_intensity,
  max_intensity,
  glare,
  error  // not a function of the Stokes vector: it comes from the error bars
};

/// What kind of number a quantity is, which settles its range and its colours.
enum class Measure { intensity, signed_intensity, degree, signed_degree, angle, ellipticity, error };

struct QuantityInfo {
  const char* name;  // in properties and caps
  const char* title;
  const char* meaning;
  Measure measure;
  std::array<bool, 4> uses;  // which components
};

/// In the order of `Quantity`.
std::span<const QuantityInfo> quantities();
const QuantityInfo& info_of(Quantity quantity);
std::optional<Quantity> quantity_named(std::string_view name);

/// A number at each pixel, derived from its Stokes vector.
struct Formula {
  Quantity quantity = Quantity::s0;
  std::optional<Stokes> weights = {};  // of the quantities that are linear in S0..S3

  static Formula of(Quantity quantity, double analyzer_deg = 0);
};

enum class Standing { measured, assumed, not_measured };

/// An assumption pins the angle to a value that has nothing to do with the scene, so AoLP is never merely assumed.
Standing standing_of(const Formula& formula, const Format& stokes);

/// Degrees are at most 1, and NaN where S0 ≤ 0. Angles are in degrees, and NaN where the light has none. A component
/// that the formula does not use may be null.
void evaluate(const Formula& formula, const std::array<const float*, 4>& stokes, float* out, int length);

}  // namespace spi
