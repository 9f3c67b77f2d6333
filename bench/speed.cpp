// Times the live elements through gst-launch-1.0, each beside OpenCV doing the same job and beside the cost of touching
// its memory once. Run it on an idle machine.
#include <cstring>
#include <iostream>
#include <opencv2/imgproc.hpp>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/text_table.hpp"
#include "launch.hpp"
#include "lenslet/camera.hpp"

namespace spi::bench {
namespace {

/// Copying half the bytes reads and writes them all once.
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

/// Bilinear in space and linear in wavelength, with its tables made beforehand.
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

/// Bilinear interpolation through two Bayer conversions, then hue for AoLP and value for DoLP.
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

struct Case {
  std::string name;
  std::string source;
  std::string stages;
  int frames;
  double megabytes;  // that it must read and write
  double baseline = NAN;
};

/// One simulated frame, repeated at no cost.
std::string frozen(const std::string& options) { return "spisrc num-buffers=1 " + options + " ! imagefreeze"; }

std::vector<Case> cases() {
  const auto mosaic = [](const char* name, const char* color, int width, int height) {
    write_file(
        name,
        cat("[sensor]\nwidth = ", width, "\nheight = ", height, "\nbit_depth = 8\n[mosaic]\ncolor = \"", color, "\"\n"),
        true);
    return frozen(cat("instrument=", name));
  };
  const auto mono = mosaic("mono.toml", "mono", 2448, 2048);
  const auto color = mosaic("color.toml", "rggb", 2448, 2048);
  write_file("dump.raw", std::string(2448 * 2048 * 3 / 2 * 8, 'U'), true);
  const double remap = opencv_remap_seconds();
  const double aolp = opencv_aolp_seconds(2448, 2048);
  const auto lenslets = frozen("");
  const std::string to_aolp = "polardemosaic ! stokesviz view=aolp";
  return {
      {"spisrc, simulating 16 MP", "spisrc", "", 100, 31},
      {"remap, 16 MP to 400x400x72", lenslets, "remap", 200, 69, remap},
      {"remap ! stokesdemod", lenslets, "remap ! stokesdemod", 60, 300},
      {"remap ! stokesdemod ! stokesviz", lenslets, "remap ! stokesdemod ! stokesviz", 60, 490, remap},
      {"the same from the moving chart", "spisrc", "remap ! stokesdemod ! stokesviz", 60, 521},
      {"the same with one retarder", "spisrc instrument=mini-orrisp", "remap ! stokesdemod ! stokesviz", 60, 521},
      {"spisrc, unpacking 5 MP Mono12p",
       "spisrc location=dump.raw pixel-format=Mono12p width=2448 height=2048 loop=true", "", 400, 17.5},
      {"polardemosaic, 5 MP", mono, "polardemosaic", 300, 65},
      {"5 MP to an AoLP picture", mono, to_aolp, 200, 145, aolp},
      {"the same as I420", mono, to_aolp + " ! video/x-raw,format=I420", 200, 133},
      {"the same, 0.3 MP", mosaic("small.toml", "mono", 642, 482), to_aolp, 2000, 9, opencv_aolp_seconds(642, 482)},
      {"the same, 12 MP", mosaic("large.toml", "mono", 4112, 3008), to_aolp, 80, 358, opencv_aolp_seconds(4112, 3008)},
      {"5 MP to the overview", mono, "polardemosaic ! stokesviz", 150, 132},
      {"5 MP color to an AoLP picture", color, to_aolp, 80, 325},
      {"polardemosaic ! stokesmap, 5 MP", mono, "polardemosaic ! stokesmap", 200, 145},
      {"polardemosaic ! descatter, 5 MP", mono, "polardemosaic ! descatter", 80, 130},
      {"the same in color", color, "polardemosaic ! descatter", 40, 380},
      {"polardemosaic ! despeckle ! tsmpn, 256x256", frozen("scene=ground-glass"), "polardemosaic ! despeckle ! tsmpn",
       200, NAN},
      {"remap ! despeckle, 400x400x72", frozen("speckle=0.3"), "remap ! despeckle", 1, NAN},
      {"stokesfit, four frames of 5 MP", mono, "stokesfit", 60, 80}};
}

void measure() {
  TextTable speed{{{"Pipeline", "ms", "fps", "x OpenCV", "x memory"}}};
  for (const auto& each : cases()) {
    const double seconds = seconds_per_frame(each.source, each.stages, each.frames);
    speed.rows.push_back({each.name, TextTable::fixed(1e3 * seconds, 1), TextTable::fixed(1 / seconds, 0),
                          TextTable::fixed(each.baseline / seconds, 1),
                          TextTable::fixed(seconds / touching_seconds(each.megabytes), 1)});
    std::cerr << '.';
  }
  std::cout << '\n' << speed.aligned() << '\n';
}

void measure_memory() {
  TextTable memory{{{"Pipeline", "MB, 20 frames", "MB, 1000 frames", "Ratio"}}};
  for (const std::string stages :
       {"! remap ! stokesdemod ! stokesviz", "instrument=imx250mzr ! polardemosaic ! stokesviz view=aolp"}) {
    const auto peak = [&](int frames) {
      return launch(cat("spisrc num-buffers=", frames, " ", stages, " ! fakesink")).peak_megabytes;
    };
    const double few = peak(20);
    const double many = peak(1000);
    memory.rows.push_back(
        {"spisrc " + stages, TextTable::fixed(few, 0), TextTable::fixed(many, 0), TextTable::fixed(many / few, 2)});
  }
  std::cout << memory.aligned();
}

}  // namespace
}  // namespace spi::bench

int main() {
  return spi::bench::guarded([] {
    // First, since a child's peak memory counts from that of this process when it was started.
    spi::bench::measure_memory();
    spi::bench::measure();
  });
}
