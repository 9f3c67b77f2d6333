#pragma once

#include "cube/planes.hpp"

namespace spi {

/// What each pixel alone tells of its polarization, as coefficients of S1/S0..S3/S0 on a spectral basis. The fit
/// replaces them by what its neighbors tell too. Planes are listed term by term, each with its three components.
struct FitTask {
  CubeSpan coefficients;
  CubeSpan variances;    // NaN at dead pixels
  CubeView gloss;        // for each term, that of the lamp over S0: the shape of the polarization of a sheen
  CubeView noise_share;  // of a pixel's variance, which averages out
};

}  // namespace spi
