#include "optics/speckle.hpp"

#include <opencv2/imgproc.hpp>

namespace spi {

cv::Mat1f speckle_exponents(int side, double grain, int seed) {
  cv::Mat1f field(side, side);
  cv::RNG(seed + 1ULL).fill(field, cv::RNG::NORMAL, 0, 1);
  const int margin = std::min(side, static_cast<int>(4 * grain) + 1);
  cv::copyMakeBorder(field, field, margin, margin, margin, margin, cv::BORDER_WRAP);
  cv::GaussianBlur(field, field, {}, grain);
  field = field({margin, margin, side, side});
  cv::Scalar mean;
  cv::Scalar spread;
  cv::meanStdDev(field, mean, spread);
  return (field - mean[0]) / spread[0];
}

cv::Mat1f speckle_gains(const cv::Mat1f& exponents, double contrast) {
  const double variance = std::log1p(contrast * contrast);
  cv::Mat1f gains;
  cv::exp(exponents * std::sqrt(variance) - variance / 2, gains);
  return gains;
}

}  // namespace spi
