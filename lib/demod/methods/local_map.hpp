#pragma once

#include "demod/methods/codebook.hpp"
#include "demod/methods/kernels.hpp"

namespace spi {

/// The estimator near one cluster, as a linear map from scores to Stokes spectra. Along the cluster's own direction it
/// gives the cluster's posterior mean; across, it is the Wiener filter for small changes of paint and of polarization.
struct LocalMap {
  LocalMap(const Cluster& cluster, const Posterior& posterior, const SpectralPrior& prior, const Illumination& light,
           const Subspace& subspace, const Completion& completion);

  /// For dead pixels: all is NaN.
  LocalMap(int scores, int bands);

  Matrix state;    // of the cluster, band by component
  Weights stokes;  // as `expand_labeled` takes it

  // The state's error, band by term × covariance of the terms, component by component.
  Matrix basis;
  Matrix ambiguity;   // the same for all the cluster's pixels
  Matrix noise_gain;  // for scores whose variance equals their squared length

  // The expected squared length of those errors in each band, and of the state.
  Vector ambiguity_by_band;
  Vector noise_gain_by_band;
  Vector squared_degree;
};

}  // namespace spi
