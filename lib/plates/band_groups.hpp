#pragma once

#include <vector>

#include "cube/planes.hpp"
#include "optics/modulator.hpp"

namespace spi {

/// The bands that a reconstruction works on. Its cost grows with the cube of their number, so a long spectrum is binned
/// as far as its fringes allow. Bands without data are left out.
class BandGroups {
 public:
  BandGroups(const Bands& bands, const Modulator& modulator, const std::vector<bool>& empty);

  /// Whether the groups are the bands themselves.
  bool trivial() const { return std::ssize(groups_) == bands_.count(); }
  int count() const { return static_cast<int>(groups_.size()); }
  int largest() const;
  const Bands& bands() const { return bands_; }

  Vector nm() const { return mean_of(bands_.nm); }
  Matrix measurement_matrix(const Modulator& modulator) const { return mean_of(modulator.measurement_matrix(bands_)); }

  Matrix mean_of(const Matrix& per_band) const;

  /// -1 for a band without data.
  std::vector<int> group_of_each_band() const;

  void bin(CubeView readings, CubeSpan binned) const;

  /// Interpolates the groups' Stokes spectra to the bands, and scales them by the readings' finer detail: each pixel's
  /// own if `each_pixel`, else what all pixels share, which is free of their noise.
  void refine(CubeView coarse, CubeView readings, const Modulator& modulator, bool each_pixel, CubeSpan stokes) const;

 private:
  Bands bands_;
  std::vector<bool> empty_;
  std::vector<std::vector<int>> groups_;
};

}  // namespace spi
