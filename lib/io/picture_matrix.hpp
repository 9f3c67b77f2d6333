#pragma once

#include <opencv2/core.hpp>

#include "base/error.hpp"
#include "cube/frame.hpp"

namespace spi {

/// A picture as gray, RGB or BGR in the machine's byte order. It shares the frame's memory where it can.
inline cv::Mat picture_matrix(const Frame& picture, bool blue_first) {
  const auto& format = picture.format;
  const auto& layout = layout_of(format.pixels);
  if (format.pixels == Pixels::i420)
    throw Error(Fault::stream, "I420 pictures cannot be written. Put videoconvert before this element.");
  const int depth = layout.sample_bytes == 1 ? CV_8U : CV_16U;
  cv::Mat matrix(format.height, format.width, CV_MAKETYPE(depth, layout.samples), picture.planes[0],
                 picture.strides[0]);
  if (layout.samples > 1) {
    cv::Mat colors(matrix.size(), CV_MAKETYPE(depth, 3));
    cv::mixChannels(
        matrix, colors,
        std::vector{layout.rgb[0], blue_first ? 2 : 0, layout.rgb[1], 1, layout.rgb[2], blue_first ? 0 : 2});
    matrix = colors;
  }
  if (!layout.big_endian) return matrix;
  matrix = matrix.clone();
  for (auto *at = matrix.data, *end = at + matrix.total() * matrix.elemSize(); at < end; at += 2)
    std::swap(at[0], at[1]);
  return matrix;
}

}  // namespace spi
