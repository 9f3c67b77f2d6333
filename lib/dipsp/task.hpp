#pragma once

#include <functional>
#include <vector>

#include "cube/planes.hpp"

namespace spi {

/// A row-major matrix, free of any library's types.
struct PlainMatrix {
  int rows = 0;
  int columns = 0;
  std::vector<float> values = {};
};

/// One cube as the network sees it. Readings are in units of their noise.
///
/// The estimate is `start` × the denoised scores, plus `basis` × the coefficients that the network emits. Its readings
/// through the optics are compared with `readings` × the scores.
struct FitTask {
  CubeView scores;  // with independent noise of 1
  CubeView denoised;
  CubeView valid;

  /// The denoiser that made `denoised`, for scores with more noise.
  std::function<void(CubeView scores, float noise, CubeSpan out)> denoise;

  PlainMatrix readings;                   // band by score
  PlainMatrix start;                      // [component][band] by score
  PlainMatrix basis;                      // [component][band] by coefficient
  PlainMatrix rows;                       // band by component
  std::vector<PlainMatrix> plate_slopes;  // how the rows change with one uncertainty of each plate
  std::vector<int> band_order;            // by wavelength
};

}  // namespace spi
