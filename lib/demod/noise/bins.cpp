#include "demod/noise/bins.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int widest_bin = 4;           // pixels; a target of one still shows in it
constexpr int least_bins_per_band = 8;  // fewer would not pin their second moment

float gain_for(CubeView cube) {
  constexpr std::size_t enough = 1021;  // a prime, so that the sample favors no column
  constexpr float fill_value = 1e37F;
  for (const std::ptrdiff_t step : {(cube.size() / std::ptrdiff_t{enough}) | 1, std::ptrdiff_t{1}}) {
    std::vector<float> sizes;
    for (std::ptrdiff_t index = 0; index < cube.size() && sizes.size() < 2 * enough; index += step) {
      if (std::isnormal(cube.data[index]) && cube.data[index] > 0 && cube.data[index] < fill_value)
        sizes.push_back(cube.data[index]);
    }
    if (!sizes.empty()) return 1 / quantile(sizes, 0.75);
  }
  return 1;
}

void average(const Readings& readings, Bins& bins) {
  const auto cube = readings.cube;
  const int length = cube.width / bins.side_x;
  bins.means.reshape(cube.count, cube.height / bins.side_y, length);
  bins.valid.reshape(1, bins.means.height, length);
  const float weight = bins.gain / static_cast<float>(bins.pixels_in_each());
  parallel_for(bins.means.height, grain_for(bins.means.height), [&](int begin, int end) {
    const Cube scratch(2, cube.count, padded(length));
    const Rows<float> binned{scratch.plane(0), scratch.width};
    const Rows<float> equalized{scratch.plane(1), scratch.width};
    for (int row = begin; row < end; ++row) {
      const Rows<float> sum{bins.means.row(0, row), bins.means.area()};
      for (int y = row * bins.side_y; y < (row + 1) * bins.side_y; ++y) {
        for (int band = 0; band < cube.count; ++band)
          bin_row(cube.row(band, y), bins.side_x, weight, binned[band], length);
        const bool first = y == row * bins.side_y;
        readings.equalizer.apply_row(y, cube.width, bins.side_x, {binned.data, binned.stride}, first ? sum : equalized,
                                     cube.count);
        for (int band = 0; !first && band < cube.count; ++band)
          combine_rows(sum[band], 1, equalized[band], 1, sum[band], length);
      }
      clear_invalid(sum, cube.count, length, lowest_reading / static_cast<float>(bins.pixels_in_each()) - 1,
                    largest_reading, bins.valid.row(0, row));
    }
  });
  bins.valid_count = Eigen::ArrayXf::Map(bins.valid.data, bins.valid.area()).cast<double>().sum();
}

}  // namespace

void Bins::fill(const Readings& readings) {
  const auto cube = readings.cube;
  gain = gain_for(cube);
  // Bins with a dead pixel are lost, so many dead pixels call for smaller bins.
  for (int side = widest_bin; side > 0; side /= 2) {
    side_x = cube.width >= side ? side : 1;
    side_y = cube.height >= side ? side : 1;
    const int wanted = least_bins_per_band * cube.count;
    if (side > 1 && cube.area() < std::ptrdiff_t{wanted} * pixels_in_each()) continue;
    average(readings, *this);
    if (2 * valid_count >= wanted) return;
  }
}

}  // namespace spi
