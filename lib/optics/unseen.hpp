#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "cube/format.hpp"
#include "optics/modulator.hpp"

namespace spi {

/// A direction counts as unseen below this share of the largest singular value; a component takes part in a direction
/// above it.
inline constexpr double unseen_share = 0.02;

/// The orthonormal directions along which a scene can change without changing any reading.
std::vector<Stokes> unseen_directions(const Matrix& rows);

/// Combinations of S0..S3 that span what is measured, each with a leading coefficient of 1.
std::vector<Stokes> seen_combinations(const std::vector<Stokes>& unseen);

/// Such as "S0 - S1 - S2".
std::string describe(const Stokes& combination);

/// In the order of `Assumption`.
inline constexpr std::array<std::string_view, 5> assumption_names{"", "least-polarized", "zero-s1", "zero-s2",
                                                                  "zero-s3"};

/// Makes an estimate obey an assumption, without changing what was measured.
struct Completion {
  Eigen::Matrix4d projection = Eigen::Matrix4d::Identity();

  /// The unseen direction in which to move an estimate whose degree of polarization exceeds 1; zero for none.
  Eigen::Vector4d slack = Eigen::Vector4d::Zero();
};

/// Refuses, naming the choices, where something is unseen and `assume` does not settle it.
Completion completion_for(const std::vector<Stokes>& unseen, Assumption assume);

}  // namespace spi
