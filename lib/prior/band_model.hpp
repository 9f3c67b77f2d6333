#pragma once

#include "plates/band_groups.hpp"

namespace spi {

/// How bands read light: each is the integral of S · m over its response, on a grid finer than the bands and the
/// fringes. Averaging m alone would shift the fringes' phase wherever the spectrum is steep or has lines. Bands too
/// narrow for that to matter are their own grid.
class BandModel {
 public:
  BandModel(const BandGroups& groups, const Modulator& modulator);

  const Vector& nm() const { return nm_; }
  const Vector& fine_nm() const { return fine_nm_; }

  /// On the fine grid, for these plates or others like them.
  Matrix measurement_matrix(const Modulator& modulator) const;

  /// Each column, from the fine grid to the bands.
  Matrix integrate(const Matrix& fine) const;

  /// The same for a covariance.
  Matrix integrate_kernel(const Matrix& fine) const { return integrate(integrate(fine).transpose()); }

  /// Each band's mean of each column, weighted by the light in it.
  Matrix weighted_mean(const Matrix& fine, const Vector& light) const;

  /// The smooth curve on the fine grid that has these integrals.
  Vector interpolate(const Vector& bands) const;

  /// A positive spectrum with these integrals, as sharp as they call for.
  Vector deconvolve(const Vector& bands) const;

  /// The share of each band's response that lies past the outermost centers, where filters and lamps often end.
  Vector overhang() const;

 private:
  struct Response {
    Index first;
    Vector weights;
  };

  BandGroups groups_;
  Vector nm_;
  Vector fine_nm_;
  std::vector<Response> responses_;  // none where the bands are the grid
  Matrix interpolation_;
};

}  // namespace spi
