#pragma once

#include <opencv2/core.hpp>
#include <optional>

#include "numeric/matrix.hpp"

namespace spi {

/// A frame at a few hundred pixels a side, which is enough for anything as smooth as a veil.
struct Thumbnail {
  std::vector<cv::Mat1f> channels;     // S0, in gray or in R, G and B
  cv::Mat1f gray;                      // their mean
  std::array<cv::Mat1f, 2> polarized;  // the mean S1 and S2; 0 where unknown
};

/// The scattered light where nothing shows through it.
struct Veil {
  Eigen::Vector2d polarization = Eigen::Vector2d::Zero();  // S1 / S0 and S2 / S0
  Matrix light;  // for each channel, the coefficients of 1, x, y, x², x y and y², with x and y from −1 to 1

  /// From the most polarized part of the picture, or from a region that holds only veil.
  static Veil from_polarization(const Thumbnail& frame, const std::optional<cv::Rect>& background);

  /// He, Sun and Tang's: from where the dark channel is brightest.
  static Veil from_dark_channel(const Thumbnail& frame, const std::optional<cv::Rect>& background);

  cv::Mat1f light_in(int channel, cv::Size size) const;

  /// The polarized light along the veil's own axis.
  cv::Mat1f along_axis(const Thumbnail& frame) const;
};

/// The least of a pixel's channels, relative to the veil if one is given, over a patch around it.
cv::Mat1f dark_channel(const Thumbnail& frame, const Veil* veil);

/// He, Sun and Tang's guided filter: `rough` becomes slope × gray + offset, which has the picture's edges at any size.
std::array<cv::Mat1f, 2> follow_edges(const Thumbnail& frame, const cv::Mat1f& rough);

}  // namespace spi
