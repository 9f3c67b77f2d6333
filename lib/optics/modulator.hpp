#pragma once

#include <numbers>
#include <optional>
#include <vector>

#include "numeric/matrix.hpp"
#include "optics/material.hpp"
#include "optics/measured_rows.hpp"

namespace spi {

constexpr double radians(double degrees) { return degrees * std::numbers::pi / 180; }

struct Retarder {
  double angle_deg = 0;                // of the fast axis
  const Material* material = nullptr;  // none for an achromatic plate
  double thickness_mm = 0;
  double tolerance_mm = 0;
  double retardance_waves = 0;  // of an achromatic plate

  double waves(double nm) const;
  Eigen::Matrix4d mueller(double nm) const;

  bool operator==(const Retarder&) const = default;
};

struct Polarizer {
  double angle_deg = 0;
  double max_transmittance = 1;
  double min_transmittance = 0;

  /// The first row of its Mueller matrix.
  Eigen::RowVector4d row() const;

  bool operator==(const Polarizer&) const = default;
};

/// How to fill in what the optics cannot see.
enum class Assumption { none, least_polarized, zero_s1, zero_s2, zero_s3 };

/// The centres and widths of a spectrometer's bands, in nm. A width of 0 is a narrow band.
struct Bands {
  Vector nm;
  Vector fwhm;

  Index count() const { return nm.size(); }
};

/// What stands before the spectrometer and writes polarization into the spectrum.
struct Modulator {
  std::vector<Retarder> retarders;  // in the order that light meets them
  Polarizer polarizer = {};
  std::optional<MeasuredRows> measured = {};  // instead of retarders and polarizer
  Assumption assume = Assumption::none;

  /// Each band reads its row · S, averaged over its Gaussian response. Measured rows are those of the mean field.
  Matrix measurement_matrix(const Bands& bands) const;

  /// Of the fastest fringe, in cycles per nm.
  double fringe_frequency(double nm) const;

  bool operator==(const Modulator&) const = default;
};

/// The retardance that a millimetre of a plate adds, in radians.
double phase_per_mm(const Retarder& plate, double nm);

/// With each crystal plate thicker by so many radians of retardance at `nm`.
Modulator with_phase_errors(Modulator modulator, const Vector& radians, double nm);

/// The FWHM of a Gaussian, in standard deviations.
inline constexpr double fwhm_in_sigmas = 2.354820045;

}  // namespace spi
