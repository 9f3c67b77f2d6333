#include "measure/region_errors.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

namespace spi {

std::vector<double> region_errors(const Frame& stokes, const Box& box) {
  std::vector<double> errors(stokes.format.bands, NAN);
  if (!stokes.errors) return errors;
  const auto& bars = *stokes.errors;
  const auto first_in = [&](int row) { return std::ptrdiff_t{box.y + row} * bars.width + box.x; };
  Eigen::ArrayXXf noise_share(box.width, box.height);
  Eigen::ArrayXXf noise_area(box.width, box.height);
  for (int row = 0; row < box.height; ++row) {
    bars.read(bars.noise_share_plane(), first_in(row), box.width, &noise_share(0, row));
    bars.read(bars.noise_area_plane(), first_in(row), box.width, &noise_area(0, row));
  }
  const Eigen::ArrayXXf of_noise = noise_share.isFinite().select(noise_share.sqrt(), 0);
  const Eigen::ArrayXXf of_rest = (1 - of_noise.square()).sqrt();
  const Eigen::ArrayXXf of_independent = noise_area.isFinite().select(of_noise * noise_area.sqrt(), 0);

  parallel_each(stokes.format.bands, [&](int band) {
    Eigen::ArrayXf weighted(box.width);
    double light = 0;
    double lasting = 0;
    double shared_noise = 0;
    double independent_noise = 0;
    for (int row = 0; row < box.height; ++row) {
      bars.read(band, first_in(row), box.width, weighted.data());
      // The mean vector weighs each pixel's state by its S0.
      const float* s0 = stokes.cube().plane(band) + first_in(row);
      float row_light = 0;
      for (int x = 0; x < box.width; ++x) {
        const bool counts = s0[x] > 0 && weighted[x] >= 0;
        weighted[x] = counts ? weighted[x] * s0[x] : 0;
        row_light += counts ? s0[x] : 0;
      }
      if (row_light == 0) continue;
      weighted /= row_light;  // so that no unit of intensity overflows when squared
      const double scale = row_light;
      light += scale;
      lasting += scale * (weighted * of_rest.col(row)).sum();
      shared_noise += scale * (weighted * of_noise.col(row)).sum();
      independent_noise += square(scale) * (weighted * of_independent.col(row)).square().sum();
    }
    errors[band] = std::sqrt(square(lasting) + std::min(square(shared_noise), independent_noise)) / light;
  });
  return errors;
}

}  // namespace spi
