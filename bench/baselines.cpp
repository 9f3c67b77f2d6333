#include "baselines.hpp"

#include <cstring>
#include <opencv2/imgproc.hpp>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "launch.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi::bench {

// Copying half the bytes reads and writes them all once.
double touching_seconds(double megabytes) {
  constexpr int chunk = 1 << 22;
  constexpr int chunks = 64;
  static const Floats from(std::ptrdiff_t{chunk} * chunks / 4);
  static const Floats to(std::ptrdiff_t{chunk} * chunks / 4);
  static const double per_megabyte = [] {
    std::memset(from.data(), 1, std::size_t{chunk} * chunks);
    return median_seconds([] {
             parallel_each(chunks, [](std::ptrdiff_t piece) {
               std::memcpy(to.data() + piece * chunk / 4, from.data() + piece * chunk / 4, chunk);
             });
           }) /
           (2e-6 * chunk * chunks);
  }();
  return megabytes * per_megabyte;
}

double opencv_remap_seconds() {
  const LensletCamera camera(load_instrument("mini-orrisp-dual"));
  const auto strips = plan_strips(camera);
  cv::Mat raw(camera.height, camera.width, CV_16U);
  cv::randu(raw, 0, 60000);
  cv::Mat frame;
  std::vector<cv::Mat> views(camera.corners.size());
  cv::Mat cube(camera.side * static_cast<int>(camera.centers_nm.size()), camera.side, CV_32F);
  return median_seconds([&] {
    raw.convertTo(frame, CV_32F, 1.0 / 65535);
    for (std::size_t lenslet = 0; lenslet < views.size(); ++lenslet) {
      const cv::Matx23d shift(1, 0, camera.corners[lenslet][0], 0, 1, camera.corners[lenslet][1]);
      cv::warpAffine(frame, views[lenslet], shift, {camera.side, camera.side},
                     static_cast<int>(cv::INTER_LINEAR) | cv::WARP_INVERSE_MAP);
    }
    for (const auto& strip : strips) {
      for (int band = 0; band < std::ssize(strip.taps); ++band) {
        const auto* pair = &strip.taps[band][strip.taps[band].size() / 2 - 1];
        cv::addWeighted(views[strip.lenslets[pair[0].node]].row(strip.y), pair[0].weight,
                        views[strip.lenslets[pair[1].node]].row(strip.y), pair[1].weight, 0,
                        cube.row(band * camera.side + strip.y));
      }
    }
  });
}

double opencv_aolp_seconds(int width, int height) {
  cv::Mat raw(height, width, CV_8U);
  cv::randu(raw, 1, 250);
  return median_seconds([&] {
    std::array<std::vector<cv::Mat>, 2> views;
    for (int half = 0; half < 2; ++half) {
      cv::Mat both;
      cv::cvtColor(raw, both, half == 0 ? cv::COLOR_BayerBG2BGR : cv::COLOR_BayerGR2BGR);
      both.convertTo(both, CV_32F);
      cv::split(both, views[half]);
    }
    cv::Mat length;
    cv::Mat angle;
    cv::cartToPolar(views[0][0] - views[0][2], views[1][0] - views[1][2], length, angle, true);
    std::vector<cv::Mat> hsv{{}, cv::Mat(raw.size(), CV_8U, 255), {}};
    angle.convertTo(hsv[0], CV_8U, 0.5);
    cv::Mat(length / (views[0][0] + views[0][2] + views[1][0] + views[1][2])).convertTo(hsv[2], CV_8U, 510);
    cv::Mat picture;
    cv::merge(hsv, picture);
    cv::cvtColor(picture, picture, cv::COLOR_HSV2BGR);
  });
}

}  // namespace spi::bench
