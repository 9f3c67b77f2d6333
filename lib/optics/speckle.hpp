#pragma once

#include <opencv2/core.hpp>

namespace spi {

/// A square of Gaussian noise of variance 1, with grains of about `grain` pixels. It tiles without a seam.
cv::Mat1f speckle_exponents(int side, double grain, int seed);

/// Partly averaged speckle: log-normal gains with a mean of 1 and a standard deviation of `contrast`.
cv::Mat1f speckle_gains(const cv::Mat1f& exponents, double contrast);

}  // namespace spi
