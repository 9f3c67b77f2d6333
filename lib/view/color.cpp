#include "view/color.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.hpp"
#include "optics/modulator.hpp"

namespace spi {
namespace {

/// Ottosson's Oklab, in polar form. A colour outside sRGB loses chroma, and keeps its lightness and hue.
Color from_oklch(double lightness, double chroma, double hue_deg) {
  static const Eigen::Matrix3d to_cones{
      {1, 0.3963377774, 0.2158037573}, {1, -0.1055613458, -0.0638541728}, {1, -0.0894841775, -1.2914855480}};
  static const Eigen::Matrix3d to_rgb{{4.0767416621, -3.3077115913, 0.2309699292},
                                      {-1.2684380046, 2.6097574011, -0.3413193965},
                                      {-0.0041960863, -0.7034186147, 1.7076147010}};
  Eigen::Vector3d rgb;
  do {
    rgb = to_rgb * (to_cones * Eigen::Vector3d(lightness, chroma * std::cos(radians(hue_deg)),
                                               chroma * std::sin(radians(hue_deg))))
                       .array()
                       .cube()
                       .matrix();
    chroma -= 0.001;
  } while (chroma > 0 && (rgb.minCoeff() < 0 || rgb.maxCoeff() > 1));
  Color color = 0xFF;
  for (const double linear : rgb) {
    const double encoded = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    color = color << 8 | std::lround(255 * std::clamp(encoded, 0.0, 1.0));
  }
  return color;
}

template <class ColorAt>
ColorMap tabulate(const ColorAt& color_at) {
  ColorMap map{};
  for (int index = 0; index < 256; ++index) map[index] = color_at(index / 255.0);
  return map;
}

/// The CIE 1931 observer, in the analytic fit of Wyman, Sloan and Shirley (2013), as linear sRGB.
Eigen::Vector3d seen_as(double nm) {
  const auto lobe = [nm](double peak, double below, double above) {
    return std::exp(-0.5 * square((nm - peak) / (nm < peak ? below : above)));
  };
  const Eigen::Vector3d xyz(
      1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7) - 0.065 * lobe(501.1, 20.4, 26.2),
      0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1),
      1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8));
  return Eigen::Matrix3d{{3.2406, -1.5372, -0.4986}, {-0.9689, 1.8758, 0.0415}, {0.0557, -0.2040, 1.0570}} * xyz;
}

}  // namespace

const ColorMap& color_map(Measure measure) {
  static const auto gray =
      tabulate([](double at) { return 0xFF000000 | 0x010101 * static_cast<Color>(std::lround(255 * at)); });
  static const auto rising =
      tabulate([](double at) { return from_oklch(0.16 + 0.79 * at, 0.07 + 0.12 * at, 285 - 180 * at); });
  static const auto diverging = tabulate([](double at) {
    const double strength = std::abs(2 * at - 1);
    return from_oklch(0.97 - 0.52 * strength, 0.18 * strength, at < 0.5 ? 258 : 28);
  });
  static const auto cyclic = tabulate([](double at) { return from_oklch(0.73, 0.145, 25 + 360 * at); });
  if (measure == Measure::intensity) return gray;
  if (measure == Measure::degree) return rising;
  return measure == Measure::angle ? cyclic : diverging;
}

ColorWeights color_weights(const Format& cube) {
  const int bands = cube.bands;
  if (bands == 3 && cube.band_names == std::vector<std::string>{"R", "G", "B"})
    return {Matrix::Identity(3, 3), "Color"};
  if (bands < 3) return {Matrix::Constant(3, bands, 1.0 / bands), "S0"};
  const auto& nm = cube.wavelengths;
  std::vector<int> order(bands);
  std::iota(order.begin(), order.end(), 0);
  if (!nm.empty()) std::ranges::sort(order, {}, [&](int band) { return nm[band]; });

  Matrix weights = Matrix::Zero(3, bands);
  for (int place = 0; !nm.empty() && place < bands; ++place) {
    const double span = nm[order[std::min(place + 1, bands - 1)]] - nm[order[std::max(place - 1, 0)]];
    if (nm[order[place]] > 370 && nm[order[place]] < 760)
      weights.col(order[place]) = seen_as(nm[order[place]]) * span / 2;
  }
  constexpr double enough = 35;  // of about 105 for the whole visible range
  const bool visible = weights.rowwise().sum().minCoeff() > enough;
  for (int place = 0; !visible && place < bands; ++place)
    weights.col(order[place]) = Eigen::Vector3d::Unit(2 - 3 * place / bands);
  return {weights.rowwise().sum().cwiseInverse().asDiagonal() * weights, visible ? "Color (CIE 1931)" : "False color"};
}

}  // namespace spi
