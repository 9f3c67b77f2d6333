#include "optics/dispersion.hpp"

#include <algorithm>

#include "base/interpolation.hpp"

namespace spi {
namespace {

/// The cubic through the nearest of evenly spaced values, `share` of the way from the first to the last.
double between(const std::vector<double>& values, double share) {
  const int size = static_cast<int>(values.size());
  const int count = std::min(size, 4);
  const double at = share * (size - 1);
  const int first = std::clamp(static_cast<int>(std::clamp<double>(at, 0, size)) - 1, 0, size - count);
  double sum = 0;
  for (int node = first; node < first + count; ++node) sum += values[node] * lagrange_weight(node, first, count, at);
  return sum;
}

}  // namespace

double Dispersion::nm_at(double place) const { return between(nm, place / std::max(length() - 1, 1)); }

double Dispersion::place_at(double wavelength) const {
  const double slope = (nm.back() - nm.front()) / std::max(length() - 1, 1);
  double low = -0.1 * length() - 1;
  double high = 1.1 * length();
  for (int halving = 0; halving < 44; ++halving) {
    const double middle = (low + high) / 2;
    ((nm_at(middle) - wavelength) * slope < 0 ? low : high) = middle;
  }
  return low;
}

Bands Dispersion::bands_at(const Vector& centers) const {
  if (fwhm_nm.empty()) return {centers, centers * fwhm_fraction};
  return {centers, centers.unaryExpr([&](double center) {
            return std::max(0.0, between(fwhm_nm, (center - nm.front()) / (nm.back() - nm.front())));
          })};
}

}  // namespace spi
