// R. E. Roger and J. F. Arnold, "Reliably estimating the noise in AVIRIS hyperspectral images", Int. J. Remote Sensing
// 17, 1951 (1996): a band's noise is what its neighbors in space and in wavelength cannot predict of it.
#include "demod/noise/band_noise.hpp"

#include <algorithm>
#include <numbers>

#include "base/parallel.hpp"
#include "demod/noise/bins.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

// Beyond what remap's interpolation correlates, and blind only to a pattern that binning keeps.
constexpr int pixels_apart = 3;
constexpr int samples_per_band = 80;  // which pin its noise to 8%
constexpr int least_rows = 13;
constexpr double least_noise_share = 1e-6;  // of the power; under it the moments' own rounding would pass for signal

struct Differences {
  Weights values;  // band by pair of pixels; 0 for a pair that does not count
  double count;
};

/// Differences between near pixels keep the noise and drop most of the scene.
Differences differences_in(const Readings& readings, float gain, int rows) {
  const auto cube = readings.cube;
  const int length = cube.width - pixels_apart;
  Weights values(cube.count, Index{rows} * length);
  Eigen::ArrayXf valid(values.cols());
  parallel_each(rows, [&](int index) {
    const int y = static_cast<int>((index + 0.5) * cube.height / rows);
    Weights row(cube.count, cube.width);
    readings.equalizer.apply_row(y, cube.width, {}, {cube.row(0, y), cube.area()}, {row.data(), cube.width},
                                 cube.count);
    row *= gain;
    // The rounding of a pixel that is far brighter than the others would pass for their noise.
    Eigen::ArrayXf sound(cube.width);
    clear_invalid({row.data(), cube.width}, cube.count, cube.width, lowest_reading, -lowest_reading, sound.data());
    valid.segment(Index{index} * length, length) = sound.head(length) * sound.tail(length);
    values.middleCols(Index{index} * length, length) =
        (row.leftCols(length) - row.rightCols(length)) / std::numbers::sqrt2_v<float>;
  });
  // A spike in one band would pass for that band's noise. It shows in the steps from band to band.
  constexpr float spike = 4;  // times the power of the steps in a noisy pair
  Eigen::ArrayXf steps = Eigen::ArrayXf::Zero(values.cols());
  for (int band = 1; band < cube.count; ++band) steps += (values.row(band) - values.row(band - 1)).array().square();
  steps = (valid > 0).select(steps, not_a_number);
  valid = (steps <= spike * sampled_quantile(steps.data(), steps.size(), 0.9)).cast<float>();
  values *= valid.matrix().asDiagonal();
  return {std::move(values), valid.sum()};
}

}  // namespace

BandNoise find_band_noise(const Readings& readings, float gain, double power) {
  const auto cube = readings.cube;
  const double least = least_noise_share * std::max(power, least_noise_share);
  BandNoise noise{Vector::Constant(cube.count, std::sqrt(least)), {}, false};
  if (cube.width <= pixels_apart) return noise;
  const int wanted = samples_per_band * cube.count;
  const int rows = std::min(cube.height, std::max(least_rows, ceil_div(wanted, cube.width - pixels_apart)));
  auto differences = differences_in(readings, gain, rows);
  constexpr int retry_factor = 8;  // where most of those pixels are dead
  if (retry_factor * differences.count < wanted && rows < cube.height)
    differences = differences_in(readings, gain, std::min(cube.height, square(retry_factor) * rows));
  const double bands = cube.count;
  noise.known = differences.count >= 2 * bands;
  if (!noise.known) return noise;

  noise.differences = sum_of_products(differences.values) / differences.count;
  Matrix covariance = noise.differences;
  constexpr double rounding = 1e-5;
  covariance.diagonal() = covariance.diagonal().array() * (1 + rounding) + least;
  Vector variances =
      Cholesky(covariance).inverse_diagonal().cwiseInverse() * differences.count / (differences.count - bands + 1);
  constexpr double samples_for_each_band = 20;  // with fewer, all bands share one figure
  if (differences.count < samples_for_each_band * bands)
    variances.setConstant(quantile(std::vector(variances.begin(), variances.end()), 0.5));
  noise.deviations = variances.cwiseSqrt();
  return noise;
}

Matrix sum_of_products(const Weights& rows) {
  constexpr int columns_at_once = 512;  // that floats sum without loss, and that stay in the cache
  // Enough parts for many cores, but each has a matrix of its own to clear and to add.
  const auto parts = static_cast<int>(std::clamp<Index>((1 << 18) / square(rows.rows()), 4, 32));
  std::vector<Matrix> sums(parts, Matrix::Zero(rows.rows(), rows.rows()));
  parallel_each(parts, [&](int part) {
    for (Index at = Index{part} * columns_at_once; at < rows.cols(); at += Index{parts} * columns_at_once)
      add_moment({rows.data() + at, rows.cols()}, static_cast<int>(std::min<Index>(columns_at_once, rows.cols() - at)),
                 sums[part]);
  });
  for (int part = 1; part < parts; ++part) sums[0] += sums[part];
  return sums[0];
}

}  // namespace spi
