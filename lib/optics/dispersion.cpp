#include "optics/dispersion.hpp"

#include <algorithm>

#include "numeric/interpolation.hpp"

namespace spi {

double Dispersion::nm_at(double place) const { return interpolate_evenly(nm, place / std::max(length() - 1, 1)); }

double Dispersion::place_at(double wavelength) const {
  const double slope = (nm.back() - nm.front()) / std::max(length() - 1, 1);
  double low = -0.1 * length() - 1;
  double high = 1.1 * length();
  for (int halving = 0; halving < 44; ++halving) {
    const double middle = (low + high) / 2;
    if ((nm_at(middle) - wavelength) * slope < 0) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

Bands Dispersion::bands_at(const Vector& centers) const {
  if (fwhm_nm.empty()) return {centers, centers * fwhm_fraction};
  return {centers, centers.unaryExpr([&](double center) {
            return std::max(0.0, interpolate_evenly(fwhm_nm, (center - nm.front()) / (nm.back() - nm.front())));
          })};
}

}  // namespace spi
