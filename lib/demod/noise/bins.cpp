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
    const Cube binned(cube.count, 1, padded(length));
    Eigen::RowVectorXf column_sums(cube.width);
    for (int row = begin; row < end; ++row) {
      const int y = row * bins.side_y;
      for (int band = 0; band < cube.count; ++band) {
        std::copy_n(cube.row(band, y), cube.width, column_sums.data());
        for (int line = 1; line < bins.side_y; ++line)
          column_sums += Eigen::RowVectorXf::Map(cube.row(band, y + line), cube.width);
        bin_row(column_sums.data(), bins.side_x, weight, binned.plane(band), length);
      }
      const Rows<float> sum{bins.means.row(0, row), bins.means.area()};
      readings.equalizer.apply_row(y, cube.width, {bins.side_x, bins.side_y}, {binned.data, binned.width}, sum,
                                   cube.count);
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
