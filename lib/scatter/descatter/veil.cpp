#include "scatter/descatter/veil.hpp"

#include <opencv2/imgproc.hpp>

#include "cube/matrix_of.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double tiny = 1e-30;

using Terms = Eigen::Matrix<double, 6, 1>;

Terms terms_at(cv::Point pixel, cv::Size size) {
  const double x = (2 * pixel.x + 1.0) / size.width - 1;
  const double y = (2 * pixel.y + 1.0) / size.height - 1;
  return (Terms() << 1, x, y, x * x, x * y, y * y).finished();
}

/// The side of a window that spans `share` of the picture.
cv::Size window(const cv::Mat& picture, double share) {
  const int side = static_cast<int>(share * std::max(picture.rows, picture.cols)) | 1;
  return {side, side};
}

cv::Mat1f smoothed(const cv::Mat& picture, double share) {
  cv::Mat1f result;
  cv::blur(picture, result, window(picture, share), {-1, -1}, cv::BORDER_REFLECT);
  return result;
}

float quantile_of(const cv::Mat1f& picture, double fraction) {
  return quantile(std::vector<float>(picture.begin(), picture.end()), fraction);
}

cv::Mat1b only(const cv::Rect& region, cv::Size size) {
  cv::Mat1b mask(size, 0);
  mask(region).setTo(1);
  return mask;
}

/// The veil as the mean of the masked pixels.
Veil even_veil(const Thumbnail& frame, const cv::Mat1b& mask) {
  Veil veil{{}, Matrix::Zero(6, std::ssize(frame.channels))};
  for (Index channel = 0; channel < veil.light.cols(); ++channel)
    veil.light(0, channel) = cv::mean(frame.channels[channel], mask)[0];
  for (int axis = 0; axis < 2; ++axis)
    veil.polarization[axis] = cv::mean(frame.polarized[axis], mask)[0] / std::max(cv::mean(frame.gray, mask)[0], tiny);
  return veil;
}

}  // namespace

Veil Veil::from_polarization(const Thumbnail& frame, const std::optional<cv::Rect>& background) {
  const auto size = frame.gray.size();
  if (background) return even_veil(frame, only(*background, size));
  // The veil is polarized alike everywhere and objects are not, so the whole picture gives its axis.
  auto veil = even_veil(frame, cv::Mat1b(size, 1));
  const cv::Mat1f degree = smoothed(veil.along_axis(frame), 0.04) / no_less_than(smoothed(frame.gray, 0.04), tiny);
  const double full = std::clamp<double>(quantile_of(degree, 0.97), tiny, 1);
  veil.polarization = veil.polarization.normalized() * full;

  // Lamps and skies are uneven, so the light is a surface through the pixels that are mostly veil.
  Matrix normal = Matrix::Zero(6, 6);
  Matrix sums = Matrix::Zero(6, veil.light.cols());
  for (int y = 0; y < size.height; y += 2) {
    for (int x = 0; x < size.width; x += 2) {
      const Terms terms = terms_at({x, y}, size);
      const Terms weighted = terms * (square(square(std::clamp(degree(y, x) / full, 0.0, 1.0))) + 1e-6);
      normal += weighted * terms.transpose();
      for (Index channel = 0; channel < sums.cols(); ++channel)
        sums.col(channel) += weighted * frame.channels[channel](y, x);
    }
  }
  normal.diagonal().tail(5).array() += 1e-3 * normal(0, 0);
  veil.light = Cholesky(normal).solve(sums);
  return veil;
}

Veil Veil::from_dark_channel(const Thumbnail& frame, const std::optional<cv::Rect>& background) {
  if (background) return even_veil(frame, only(*background, frame.gray.size()));
  const auto dark = dark_channel(frame, nullptr);
  return even_veil(frame, dark >= quantile_of(dark, 0.999));
}

cv::Mat1f Veil::light_in(int channel, cv::Size size) const {
  const Terms coefficients = light.col(channel);
  const double least = std::max(0.1 * coefficients[0], tiny);
  cv::Mat1f surface(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      surface(y, x) = static_cast<float>(std::max(coefficients.dot(terms_at({x, y}, size)), least));
  }
  return surface;
}

cv::Mat1f Veil::along_axis(const Thumbnail& frame) const {
  const Eigen::Vector2d axis = polarization.normalized();
  return axis[0] * frame.polarized[0] + axis[1] * frame.polarized[1];
}

cv::Mat1f dark_channel(const Thumbnail& frame, const Veil* veil) {
  cv::Mat1f least(frame.gray.size(), HUGE_VALF);
  for (int channel = 0; channel < std::ssize(frame.channels); ++channel) {
    const cv::Mat relative =
        veil ? cv::Mat1f(frame.channels[channel] / veil->light_in(channel, least.size())) : frame.channels[channel];
    least = cv::min(least, relative);
  }
  cv::erode(least, least, cv::getStructuringElement(cv::MORPH_RECT, window(least, 0.03)));
  return least;
}

std::array<cv::Mat1f, 2> follow_edges(const Thumbnail& frame, const cv::Mat1f& rough) {
  constexpr double share = 0.08;
  constexpr double faintest_edge = 0.03;  // of the mean brightness
  const double brightness = std::max(cv::mean(frame.gray)[0], tiny);
  const cv::Mat1f guide = frame.gray / brightness;
  const auto mean_guide = smoothed(guide, share);
  const auto mean_rough = smoothed(rough, share);
  const cv::Mat1f slope = (smoothed(guide.mul(rough), share) - mean_guide.mul(mean_rough)) /
                          (smoothed(guide.mul(guide), share) - mean_guide.mul(mean_guide) + square(faintest_edge));
  return {smoothed(slope, share) / brightness, smoothed(mean_rough - slope.mul(mean_guide), share)};
}

}  // namespace spi
