#pragma once

#include "demod/noise/bins.hpp"

namespace spi {

/// Read and shot noise: how a score's variance grows with the first score. It is 1 at the frame's mean brightness.
struct NoiseCurve {
  template <class Brightness>
  auto at(const Brightness& brightness) const {
    return dark + slope * brightness;
  }

  float dark = 1;
  float slope = 0;
};

/// What a subspace leaves of a frame's bins.
struct Residuals {
  double level = 0;         // the typical bin's, as a variance, where independent noise gives 1
  double coarse_level = 0;  // the same over large squares, in which a faint and wide change shows
  NoiseCurve curve;         // a factor on the level
  int strays = 0;           // bins that have more than noise left
  Weights excess;           // for each bin, the square of that over the square of its readings; 0 for most
};

/// A cube's noise, and the few spectra that stand above it.
struct Subspace {
  Subspace() = default;
  Subspace(const Readings& readings, const Bins& bins);

  Residuals residuals_of(const Bins& bins) const;

  /// Whether a frame with these residuals has the noise and the common spectra that this was found for.
  bool suits(const Residuals& other) const;

  /// Score by band: turns readings into coordinates in the basis, whose noise is 1.
  Matrix projection() const { return (noise.cwiseInverse().asDiagonal() * basis).transpose(); }

  /// The standard deviation in each band of one pixel with these readings, counting what it shares with neighbors.
  Vector noise_of(const Vector& readings) const;

  /// How many pixels share their noise, as they do after interpolation.
  double noise_area() const;

  Vector noise;              // the standard deviation in each band, over the frame
  Vector mean;               // reading in each band
  Matrix basis;              // orthonormal, for readings divided by `noise`; brightness first
  int guides = 1;            // the first columns, which tell some pixels from others
  bool noise_known = false;  // not with too few pixels: then `noise` is only a unit, and nothing is denoised
  Residuals own;             // of the frame that it was found in

 private:
  struct Split;

  Split split(const Bins& bins) const;
  Residuals residuals_of(const Bins& bins, const Split& parts) const;
  void add_rare_spectrum(const Cube& left);
  void choose_guides(const Bins& bins, const Cube& scores);
};

}  // namespace spi
