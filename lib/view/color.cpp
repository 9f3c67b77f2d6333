#include "view/color.hpp"

#include <algorithm>
#include <cmath>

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
  if (measure == Measure::degree || measure == Measure::error) return rising;
  return measure == Measure::angle ? cyclic : diverging;
}

}  // namespace spi
