#pragma once

#include "demod/noise/denoiser.hpp"
#include "demod/noise/subspace.hpp"

namespace spi {

/// The spectra of a frame, apart from where they are: all that the spectral priors and the plates are learned from.
struct Spectra {
  Vector nm;
  Vector noise;
  Matrix factor;     // × its transpose, the second moment of the denoised readings divided by `noise`
  double floor = 1;  // the variance, in those units, that no model need explain

  Matrix whiten(const Matrix& rows) const { return noise.cwiseInverse().asDiagonal() * rows; }
};

/// Typical pixels of a frame.
struct Clusters {
  Matrix scores;  // one centroid to a column
  Vector pixels;  // that each stands for
};

/// A frame in the few dimensions that stand above its noise.
class Scene {
 public:
  void analyze(const Readings& readings, const Vector& nm, const Subspace& within);

  /// K-means on a sample of the denoised pixels.
  Clusters clusters(int most) const;

  Subspace subspace;
  Spectra spectra;
  Cube valid;
  Cube scores;
  Cube denoised;

 private:
  Denoiser denoiser_;
};

}  // namespace spi
