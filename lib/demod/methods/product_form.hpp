#pragma once

#include "demod/methods/problem.hpp"

namespace spi {

/// A better map from scores to Stokes spectra than the Wiener matrix, at about a second's cost.
///
/// A single pixel cannot tell its S0's fine structure from fringes. But pixels share a few S0 spectra and differ in
/// polarization, so fitting S = (a · B) × (1, s1, s2, s3) to typical pixels, with B common to all and each s smooth,
/// tells them apart. The result is regressed on the scores, and then on their products with the chroma, which hold
/// the faint terms of spectrum × polarization.
class ProductMap {
 public:
  explicit ProductMap(const Problem& problem);

  /// The part that is linear in the scores: [component][band] by score.
  const Matrix& linear() const { return linear_; }

  void apply(CubeView scores, CubeSpan stokes) const;

 private:
  Weights products_of(const Weights& scores) const;

  Matrix linear_;
  Eigen::VectorXf chroma_limits_;
  Index factors_ = 0;
  Matrix of_scores_;
  Matrix of_products_;
};

}  // namespace spi
