#include "sim/ground_glass.hpp"

#include <opencv2/imgproc.hpp>

#include "numeric/interpolation.hpp"
#include "numeric/statistics.hpp"
#include "optics/speckle.hpp"

namespace spi {
namespace {

constexpr int side = 256;

struct Finish {
  double reflectance;
  double polarization;  // the share of the lamp's that it keeps
  double figure;        // the contrast of its texture
};

// In the order of `Surface`.
constexpr Finish finishes[] = {{0.07, 0.35, 0}, {0.85, 0.12, 0}, {0.48, 0.2, 0.06}, {0.38, 0.8, 0.02}};

void draw_scribble(cv::Mat1b& canvas, cv::RNG& random) {
  const int thickness = random.uniform(11, 26);
  for (int stroke = 0, strokes = random.uniform(1, 3); stroke < strokes; ++stroke) {
    std::vector<double> times;
    std::vector<cv::Point2d> points;
    for (int point = 0, count = random.uniform(2, 6) + (strokes == 1 ? 1 : 0); point < count; ++point) {
      times.push_back(point);
      points.emplace_back(random.uniform(62.0, 194.0), random.uniform(50.0, 206.0));
    }
    std::vector<cv::Point> path;
    for (int step = 0; step < 16 * (std::ssize(points) - 1); ++step) {
      cv::Point2d at;
      for (const auto& [node, weight] : cubic_taps(times, step / 16.0)) at += weight * points[node];
      path.emplace_back(at);
    }
    cv::polylines(canvas, path, false, 255, thickness, cv::LINE_AA);
  }
}

void draw_letter(cv::Mat1b& canvas, cv::RNG& random) {
  constexpr std::string_view glyphs = "23456789BDGJMOQSWabdeghk+?";
  const std::string glyph(1, glyphs[random.uniform(0, static_cast<int>(glyphs.size()))]);
  const int thickness = random.uniform(12, 22);
  const double scale = random.uniform(5.5, 7.0);
  const auto size = cv::getTextSize(glyph, cv::FONT_HERSHEY_SIMPLEX, scale, thickness, nullptr);
  cv::putText(canvas, glyph,
              {(side - size.width) / 2 + random.uniform(-14, 15), (side + size.height) / 2 + random.uniform(-14, 15)},
              cv::FONT_HERSHEY_SIMPLEX, scale, 255, thickness, cv::LINE_AA);
}

class GroundGlass : public Simulator {
 public:
  GroundGlass(const MosaicPattern& pattern, const GroundGlassOptions& options, int seed)
      : pattern_(pattern),
        options_(options),
        seed_(seed),
        grain_(speckle_gains(speckle_exponents(side, 1.3, 1), 0.1)),
        glints_(speckle_gains(speckle_exponents(side, 0.9, 2), 0.3)) {
    // The surface's slopes spread light over a cone, as a Moffat profile whose width grows with the distance. Its
    // transfer function is an exponential; the frame is doubled by mirroring, so that nothing wraps around.
    const double width = 0.3 * options.distance;
    transfer_.create(2 * side, 2 * side);
    transfer_.forEach([&](cv::Vec2f& gain, const int* at) {
      const double frequency =
          std::hypot(std::min(at[0], 2 * side - at[0]), std::min(at[1], 2 * side - at[1])) * CV_PI / side;
      gain = cv::Vec2f::all(static_cast<float>(std::exp(-width * frequency)));
    });
  }

  Format frames() const override {
    Format format;
    format.width = format.height = side;
    format.pattern = pattern_.pattern_text();
    format.color = "mono";
    format.set_note("ground-glass");
    return format;
  }

  Format truth(const Format& frames) const override { return cube_from(frames, Media::spectral, 1, 1); }

  void prepare(std::int64_t number, double /*seconds*/) override {
    cv::RNG random((seed_ + 1ULL) * 0x9E3779B97F4A7C15 + number * 0xC2B2AE3D27D4EB4F);
    cv::Mat1b mask(side, side, std::uint8_t{0});
    if (options_.shapes == Shapes::letters) {
      draw_letter(mask, random);
    } else {
      draw_scribble(mask, random);
    }
    cv::Mat1f cover;
    mask.convertTo(cover, CV_32F, 1.0 / 255);
    const auto figure = speckle_exponents(side, 3, static_cast<int>(random.next() >> 2));
    reflectance_ = cv::Mat1f(side, side, 0.0F);
    cv::Mat2f light(side, side, cv::Vec2f());
    for (const auto& [surface, share] :
         {std::pair(options_.target_material, cover), std::pair(options_.ground_material, cv::Mat1f(1 - cover))}) {
      const auto& finish = finishes[static_cast<int>(surface)];
      const cv::Mat1f reflected = finish.reflectance * share.mul(speckle_gains(figure, finish.figure));
      cv::Mat both;
      cv::merge(std::vector<cv::Mat>{reflected, reflected * finish.polarization * 0.85}, both);
      reflectance_ += reflected;
      light += both;
    }
    // The transfer function is real and even, so S0 and S1 go through it as one complex picture.
    cv::copyMakeBorder(light, light, 0, side, 0, side, cv::BORDER_REFLECT);
    cv::dft(light, light);
    cv::idft(light.mul(transfer_), seen_, cv::DFT_SCALE);
    lamp_ = random.uniform(0.92, 1.08);
    veil_ = random.uniform(0.7, 1.1);
    hot_spot_ = {random.uniform(0.2, 0.8) * side, random.uniform(0.2, 0.8) * side};
  }

  void expose_row(int y, float* light) const override {
    for (int x = 0; x < side; ++x) {
      // The glass's near face throws back the lamp's own polarization, most of all around the lamp's reflection.
      const double veil =
          veil_ * glints_(y, x) *
          (0.7 + 0.6 * std::exp(-(square(x - hot_spot_.x) + square(y - hot_spot_.y)) / square(0.35 * side)));
      const auto through = seen_(y, x) * grain_(y, x);
      light[x] = static_cast<float>(0.24 * lamp_ *
                                    Polarizer{1.0 * pattern_.angle_at(x, y)}.row().dot(
                                        Eigen::Vector4d(through[0] + veil, through[1] + 0.9 * veil, 0, 0)));
    }
  }

  void paint_truth(CubeSpan cube) const override { std::copy(reflectance_.begin(), reflectance_.end(), cube.data); }

 private:
  MosaicPattern pattern_;
  GroundGlassOptions options_;
  int seed_;
  cv::Mat1f grain_;  // it is one piece of glass, whatever the seed
  cv::Mat1f glints_;
  cv::Mat2f transfer_;

  cv::Mat1f reflectance_;
  cv::Mat2f seen_;
  double lamp_ = 1;
  double veil_ = 1;
  cv::Point2d hot_spot_;
};

}  // namespace

std::unique_ptr<Simulator> simulate_ground_glass(const MosaicPattern& pattern, const GroundGlassOptions& options,
                                                 int seed) {
  if (pattern.colors) throw Error(Fault::settings, "scene=ground-glass has a mono camera. Leave out instrument=.");
  return std::make_unique<GroundGlass>(pattern, options, seed);
}

}  // namespace spi
