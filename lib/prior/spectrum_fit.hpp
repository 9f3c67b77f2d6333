#pragma once

#include <optional>

#include "numeric/linear_algebra.hpp"
#include "prior/spectral_prior.hpp"

namespace spi {

/// One spectrum's readings, and the standard deviation of each.
struct Observation {
  Vector readings;
  Vector noise;
};

/// What one spectrum tells of its light.
struct Posterior {
  Vector s0;
  Matrix basis;             // band by term
  Vector coefficients;      // of S1/S0..S3/S0 on it
  Matrix covariance;        // of those
  Vector readings = {};     // that it predicts
  Matrix sensitivity = {};  // band by coefficient: the slope of each reading's logarithm

  // For learning the paints from many spectra.
  Vector unsmoothed = {};  // log S0 as the readings have it, given the state
  Vector log_variances = {};

  Matrix finish_covariance = {};  // the prior's, weighted as the finishes are likely

  double roughness = 0;  // the variances of bends and of lines that suit log S0
  double line_variance = 0;
  double matte = 0;   // the probability that the light is unpolarized
  double misfit = 0;  // the Mahalanobis distance squared, which is near the number of bands if the model fits
  double cost = 0;    // twice the negative log-evidence, tempered

  /// S1/S0..S3/S0, band by component.
  Matrix state() const { return basis * coefficients.reshaped(basis.cols(), 3); }

  Eigen::Vector3d mean_state() const { return state().colwise().mean(); }
};

/// Under this degree, a paint's own bends could pass for the state.
inline constexpr double telling_degree = 0.1;

/// The indices of the spectra that have at least `least_degree`, in groups of one state.
std::vector<std::vector<int>> group_by_state(const std::vector<const Posterior*>& posteriors, double least_degree);

/// The expected squared length of a state's error in each band, from the covariance of its coefficients.
Vector squared_error(const Matrix& basis, const Matrix& covariance);

/// The Bayesian estimate for one spectrum: a mixture over the prior's finishes and over how rough the paint is.
///
/// The logarithm of a reading is log S0 + log(m · (1, p)), so S0 is integrated out exactly, and one Cholesky
/// factorization for each roughness serves every finish and every step. Each pair's polarization is found by
/// Gauss–Newton steps, and weighed by Laplace's approximation of its evidence.
class SpectrumFit {
 public:
  SpectrumFit(const SpectralPrior& prior, const Illumination& light, const Observation& spectrum);

  /// `start` is an earlier posterior of this spectrum, if there is one.
  Posterior solve(const Posterior* start = nullptr);

  /// Fixes the belief about S0, for the two functions that try other plates: at that of `posterior`, or else at that
  /// of a rather rough paint. Costs are twice the negative log-evidence, tempered.
  void hold(const Posterior* posterior);

  /// For a state that is the same in all bands. It is quick, and needs no start.
  double steady_cost(const Matrix& fine_rows) const;

  /// For any finish, from a start that is near.
  double cost(const Matrix& fine_rows, const Vector& start) const;

 private:
  struct Design;
  struct Hypothesis;

  void follow_s0(const Vector& s0);
  Design design_for(const Matrix& fine_rows) const;
  Cholesky factorize(Matrix of_s0, double line_variance) const;
  Matrix paint_covariance(double roughness, const Vector& activity) const;
  Vector floored(const Vector& modulation) const;
  void linearize(const Design& design, const Cholesky& covariance, const Vector& start, double roughness,
                 std::vector<Hypothesis>& into) const;
  void refine(const Design& design, Hypothesis& hypothesis) const;
  double weigh(const Design& design, std::vector<Hypothesis>& hypotheses) const;
  Posterior mixture(const Design& design, std::vector<Hypothesis>& hypotheses, double line_variance) const;
  Posterior rough_fit(Vector start, double line_variance);
  Posterior first_fit();

  const SpectralPrior& prior_;
  const Illumination& light_;

  Vector logs_;       // of the readings, less `offset_`
  Vector offset_;     // the scene's mean log S0, at this spectrum's brightness
  Vector variances_;  // of `logs_`
  double least_modulation_;

  // These follow the latest estimate of S0.
  Vector fine_light_;
  Vector gloss_;
  Vector activity_;
  std::optional<Cholesky> held_;
};

}  // namespace spi
