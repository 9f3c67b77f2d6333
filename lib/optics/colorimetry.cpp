#include "optics/colorimetry.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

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
