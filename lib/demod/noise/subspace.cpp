#include "demod/noise/subspace.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

// Readings this many times the usual are fill values, and would overflow their moments.
constexpr float absurd = 1e12F;

/// A sum of outer products of spectra.
struct Moment {
  Matrix sum;
  double count = 0;

  Matrix mean() const { return sum / std::max(count, 1.0); }

  void add(Rows<float> spectra, int length) {
    const Floats valid(length);
    count += clear_invalid(spectra, static_cast<int>(sum.rows()), length, absurd, valid.data());
    add_moment({spectra.data, spectra.stride}, length, sum);
  }
};

/// Sums `work(index, moment, scratch)` over [0, count), in an order that does not depend on the threads.
template <class Work>
Moment gather(CubeView cube, int count, const Work& work) {
  // Enough parts for many cores, but each has a matrix of its own to clear and to add.
  const int grain = ceil_div(count, std::clamp((1 << 18) / square(cube.count), 8, 32));
  std::vector<Moment> parts(ceil_div(count, grain), {Matrix::Zero(cube.count, cube.count)});
  parallel_for(count, grain, [&](int begin, int end) {
    const Cube scratch(3, cube.count, padded(cube.width));
    for (int index = begin; index < end; ++index) work(index, parts[begin / grain], scratch);
  });
  for (std::size_t part = 1; part < parts.size(); ++part) {
    parts[0].sum += parts[part].sum;
    parts[0].count += parts[part].count;
  }
  return parts[0];
}

/// A factor that brings the readings near 1, whatever their unit.
float gain_for(CubeView cube) {
  for (const std::ptrdiff_t step : {(cube.size() / 1021) | 1, std::ptrdiff_t{1}}) {
    std::vector<float> sizes;
    for (std::ptrdiff_t index = 0; index < cube.size() && sizes.size() < 4096; index += step) {
      if (std::isnormal(cube.data[index]) && std::abs(cube.data[index]) < 1e37F)
        sizes.push_back(std::abs(cube.data[index]));
    }
    if (!sizes.empty()) return 1 / quantile(sizes, 0.75);
  }
  return 1;
}

/// The mean of `bin` × `bin` pixels has less noise, which lets weaker spectra stand out.
Moment binned_moment(const Readings& readings, int bin_x, int bin_y, float gain) {
  const auto cube = readings.cube;
  const int length = cube.width / bin_x;
  return gather(cube, cube.height / bin_y, [&](int index, Moment& moment, CubeSpan scratch) {
    const Rows<float> binned{scratch.plane(0), scratch.width};
    const Rows<float> equalized{scratch.plane(1), scratch.width};
    const Rows<float> sum{scratch.plane(2), scratch.width};
    for (int y = index * bin_y; y < (index + 1) * bin_y; ++y) {
      for (int band = 0; band < cube.count; ++band)
        bin_row(cube.row(band, y), bin_x, gain / static_cast<float>(bin_x * bin_y), binned[band], length);
      const bool first = y == index * bin_y;
      readings.equalizer.apply_row(y, cube.width, bin_x, {binned.data, binned.stride}, first ? sum : equalized,
                                   cube.count);
      for (int band = 0; !first && band < cube.count; ++band)
        combine_rows(sum[band], 1, equalized[band], 1, sum[band], length);
    }
    moment.add(sum, length);
  });
}

/// Differences between near pixels keep the noise and drop most of the scene. They are three apart: beyond what remap's
/// interpolation correlates, and blind only to a pattern that binning keeps.
Moment difference_moment(const Readings& readings, float gain) {
  constexpr int apart = 3;
  const auto cube = readings.cube;
  const int length = cube.width - apart;
  if (length < 1) return {Matrix::Zero(cube.count, cube.count)};
  const auto over_rows = [&](int rows) {
    return gather(cube, rows, [&](int index, Moment& moment, CubeSpan scratch) {
      const int y = static_cast<int>((index + 0.5) * cube.height / rows);
      const Rows<float> row{scratch.plane(0), scratch.width};
      const float weight = gain / std::numbers::sqrt2_v<float>;
      readings.equalizer.apply_row(y, cube.width, 1, {cube.row(0, y), cube.area()}, row, cube.count);
      for (int band = 0; band < cube.count; ++band)
        combine_rows(row[band], weight, row[band] + apart, -weight, row[band], length);
      moment.add(row, length);
    });
  };
  const int wanted = 80 * cube.count;
  const auto moment = over_rows(std::min(cube.height, std::max(13, ceil_div(wanted, length))));
  return moment.count < wanted / 8.0 ? over_rows(cube.height) : moment;
}

/// A band's noise is what the other bands cannot predict of it.
Vector noise_variance(const Moment& differences, double least) {
  const auto bands = static_cast<double>(differences.sum.rows());
  Matrix covariance = differences.mean();
  covariance.diagonal() = covariance.diagonal().array() * (1 + 1e-5) + least;
  Vector variance =
      Cholesky(covariance).inverse_diagonal().cwiseInverse() * differences.count / (differences.count - bands + 1);
  if (differences.count < 20 * bands)
    variance.setConstant(quantile(std::vector(variance.begin(), variance.end()), 0.5));
  return variance;
}

/// How many eigenvalues stand above the Marchenko–Pastur edge of the others. Noise alone gives 1 if it is independent
/// from pixel to pixel, and up to `most_noise` if not.
Index count_signals(const Vector& values, double samples, double most_noise, double pixels_in_bin, int always_kept) {
  const auto bands = values.size();
  const double edge = 1.05 * square(1 + std::sqrt(static_cast<double>(bands) / samples));
  Index count = bands / 2;
  double noise = 1;
  for (int round = 0; round < 4; ++round) {
    noise = std::clamp(values.tail(std::max<Index>(1, bands - count)).mean(), 0.9, most_noise);
    count = (values.array() > edge * noise).count();
  }
  while (count > always_kept && values[count - 1] - noise < 0.1 * pixels_in_bin) --count;
  return std::max<Index>(count, 1);
}

}  // namespace

double Subspace::basis_noise() const {
  return noise_known ? std::min(1.0, 1.1 * static_cast<double>(noise.size()) / pixels) : 1;
}

Subspace find_subspace(const Readings& readings, int always_kept) {
  const auto cube = readings.cube;
  const float gain = gain_for(cube);
  // Bins with a dead pixel are lost, so many dead pixels call for smaller bins.
  Moment binned;
  int bin = 4;
  const auto sides = [&] { return std::pair(cube.width >= bin ? bin : 1, cube.height >= bin ? bin : 1); };
  for (;; bin /= 2) {
    const auto [bin_x, bin_y] = sides();
    if (bin > 1 && cube.area() < 8L * cube.count * bin_x * bin_y) continue;
    binned = binned_moment(readings, bin_x, bin_y, gain);
    if (bin == 1 || binned.count >= 4.0 * cube.count) break;
  }
  const double pixels_in_bin = sides().first * sides().second;
  const double power = std::max(binned.mean().diagonal().mean(), 1e-12);
  const auto differences = difference_moment(readings, gain);

  Subspace subspace;
  subspace.pixels = std::max(1.0, binned.count * pixels_in_bin);
  subspace.noise_known = differences.count >= 2.0 * cube.count;
  // Below this, the moments' own rounding would pass for signal.
  const double least = 1e-6 * power;
  const Vector spread =
      (subspace.noise_known ? noise_variance(differences, least) : Vector::Constant(cube.count, least)).cwiseSqrt();
  const auto whitened = [&](const Moment& moment) -> Matrix {
    return moment.mean().cwiseQuotient(spread * spread.transpose());
  };
  Matrix moment = pixels_in_bin * whitened(binned);
  // A little of the differences brings in patterns that binning cancels.
  if (bin > 1 && subspace.noise_known)
    moment += 0.1 * (whitened(differences) - Matrix::Identity(cube.count, cube.count));
  const LeadingEigenvectors leading(moment);
  const Vector& values = leading.values();

  constexpr int few_bands = 16;  // too few to tell the scene from the noise by
  const Index kept =
      cube.count <= few_bands ? cube.count
      : subspace.noise_known
          ? count_signals(values, std::max(binned.count, 1.0), std::min(pixels_in_bin, 3.0), pixels_in_bin, always_kept)
          : std::max<Index>(
                1, (values.array() > 1e-3).head(std::min<Index>(cube.count, std::lround(subspace.pixels))).count());
  subspace.basis = leading.vectors(kept);
  if (subspace.basis.col(0).sum() < 0) subspace.basis.col(0) *= -1;
  subspace.noise = spread / gain;
  return subspace;
}

void project(const Readings& readings, const Subspace& subspace, CubeSpan scores, CubeSpan valid) {
  const auto cube = readings.cube;
  const Weights projection = (subspace.noise.cwiseInverse().asDiagonal() * subspace.basis).transpose().cast<float>();
  parallel_for(cube.height, 8, [&](int begin, int end) {
    Weights folded(projection.rows(), projection.cols());
    const Cube row(cube.count, 1, padded(cube.width));
    for (int y = begin; y < end; ++y) {
      // Copying whole rows lets the processor prefetch, which it cannot do across a hundred planes.
      for (int band = 0; band < cube.count; ++band) std::copy_n(cube.row(band, y), cube.width, row.plane(band));
      readings.equalizer.for_parts(y, cube.width, [&](int x_begin, int x_end, const Weights* matrix) {
        if (matrix) mix(projection, {matrix->data(), cube.count}, {folded.data(), cube.count}, cube.count);
        mix(matrix ? folded : projection, {row.data + x_begin, row.width}, {scores.row(0, y) + x_begin, scores.area()},
            x_end - x_begin);
      });
      clear_invalid({scores.row(0, y), scores.area()}, scores.count, cube.width, absurd, valid.row(0, y));
    }
  });
}

}  // namespace spi
