#pragma once

#include <optional>

#include "prior/band_model.hpp"

namespace spi {

/// One hypothesis of how a surface polarizes light: a Gaussian belief about the coefficients of S1/S0..S3/S0.
struct Finish {
  Matrix covariance;
  Matrix factor;                 // × its transpose, the covariance
  double weight;                 // the prior odds
  bool steady;                   // its polarization does not turn with wavelength
  Matrix curve_covariance = {};  // of a learned one: what the error of its curves adds to a result's
};

/// What is believed of any scene, seen through these optics. docs/algorithms.md has the equations.
///
/// log S0 is a Gaussian process. Each of S1/S0..S3/S0 is a sum of `terms()` curves: the columns of `fine_basis`, and
/// last the lamp over S0, which is how gloss shows. Coefficients are listed component by component.
struct SpectralPrior {
  /// `white` is the S0 of the reference that the readings were divided by, or empty.
  SpectralPrior(const BandGroups& groups, const Modulator& modulator, Vector white = {});

  Index bands() const { return model.nm().size(); }
  Index terms() const { return fine_basis.cols() + 1; }

  /// For each band, how much rougher than usual a paint with this log spectrum may be. Paints are flat where they
  /// reflect all or nothing, and rough where they bend.
  Vector activity(const Vector& logs) const;

  /// The covariance of log S0, for a paint whose bends have this variance.
  Matrix paint_covariance(double roughness, const Vector& activity) const;

  /// The finish whose every component has the covariance `factor` × its transpose over the terms.
  Finish finish_of(const Matrix& factor, double weight, bool steady) const;

  BandModel model;
  Matrix fine_rows;  // the measurement matrix on the fine grid
  Vector white;

  // Covariances of log S0 between bands, each with a variance near 1.
  Matrix broad;  // brightness, color and the lamp's slope
  Matrix bends;  // a pigment's edges and dips
  Matrix lines;  // whatever is narrower than a band

  Matrix paint_basis;  // the smoothest eigenvectors of a usual paint's covariance, times their standard deviations
  Matrix smoother;     // a Gaussian mean over some tens of nm
  Matrix fine_basis;
  std::vector<Finish> finishes;  // the matte one first

 private:
  Matrix directions_;  // in (S1, S2, S3), that the optics see
  Matrix slope_;
  Matrix curvature_;
};

/// What has been learned of one scene's light.
struct Illumination {
  /// Knows nothing but the white reference.
  explicit Illumination(const SpectralPrior& prior);

  /// Takes the sharp features of `spectrum` as the lamp's.
  void resolve(const SpectralPrior& prior, const Vector& spectrum);

  /// A covariance of paints, as the bands see it under this lamp.
  Matrix as_seen(Matrix covariance) const;

  Vector fine_lamp;  // weighs the wavelengths within each band
  Vector lamp;       // its integrals, in the readings' unit
  // A band sees the paint where the lamp is bright within it. These turn a paint's log spectrum at the bands' centers
  // into what they see, and back; they are empty for a smooth lamp.
  Matrix sampling;
  Matrix unsampling;
  Vector row_error;  // of each band's polarized part, from not knowing the lines' shapes

  Vector log_mean;          // of the scene's S0 spectra, but for a constant
  Matrix paints;            // the covariance of their logarithms about that; empty until it is learned
  double unlike_share = 0;  // of the generic covariance, for what those have not shown

  Matrix states;                 // the second moment of their polarization's coefficients
  std::optional<Finish> finish;  // that they have in common
};

/// The largest retardation of a sample, in nm, whose polarization these plates can follow. Past it, the sample's
/// fringes reach halfway from one carrier to the next.
double followed_retardation(const Modulator& modulator, double nm);

}  // namespace spi
