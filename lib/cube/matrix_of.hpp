#pragma once

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "cube/planes.hpp"

namespace spi {

/// A plane as OpenCV's matrix, sharing its memory.
inline cv::Mat1f matrix_of(CubeView cube, int plane = 0) {
  return {cube.height, cube.width, const_cast<float*>(cube.plane(plane))};
}

// OpenCV has these two, but in a virtual machine its IPP makes them a hundred times slower: it asks for the processor's
// make at every block.

/// 255 where a value is finite.
inline cv::Mat1b finite_in(const cv::Mat1f& values) {
  cv::Mat1b finite(values.size());
  for (int y = 0; y < values.rows; ++y)
    std::transform(values[y], values[y] + values.cols, finite[y],
                   [](float value) { return std::isfinite(value) ? 255 : 0; });
  return finite;
}

inline cv::Mat1f no_less_than(const cv::Mat1f& values, double least) {
  cv::Mat1f result = values.clone();
  for (float* at = result[0]; at < result[0] + result.total(); ++at)
    *at = *at < least ? static_cast<float>(least) : *at;
  return result;
}

}  // namespace spi
