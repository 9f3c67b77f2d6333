// V. A. Marchenko and L. A. Pastur, "Distribution of eigenvalues for some sets of random matrices", Mathematics of the
// USSR-Sbornik 1, 457 (1967).
// O. Kuybeda, D. Malah and M. Barzohar, "Rank estimation and redundancy reduction of high-dimensional noisy signals
// with preservation of rare vectors", IEEE Trans. Signal Processing 55, 5579 (2007).
#include "demod/noise/subspace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "demod/noise/band_noise.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

using PlaneRows = Eigen::Map<Weights>;

constexpr int few_bands = 16;  // too few to tell the scene from the noise by
constexpr int always_kept = 12;
constexpr double faintest_power = 0.1;   // of a pixel's noise; past `always_kept`, fainter spectra only cost time
constexpr double widest_noise_area = 3;  // cubic interpolation gives no more
constexpr int most_rare_spectra = 8;
constexpr double stray_sigmas = 5;     // noise passes it in one bin of three million
constexpr double guide_sigmas = 7;     // a score that stands so far out in some bin tells pixels apart
constexpr double model_share = 0.002;  // of a bin's readings, that no subspace need explain
constexpr int coarse_side = 8;         // bins

PlaneRows rows_of(CubeSpan planes) { return {planes.data, planes.count, planes.area()}; }

/// Wild bins are scaled down first, so that none becomes the strongest spectrum or drowns the others in rounding.
Matrix tamed_moment(const Bins& bins) {
  constexpr float wild = 3;  // times the length of a bright bin
  const Eigen::ArrayXf lengths = rows_of(bins.means).colwise().norm();
  const float limit = wild * sampled_quantile(lengths.data(), lengths.size(), 0.95) + 1;
  const Weights tamed = rows_of(bins.means) * (limit / lengths.max(limit)).matrix().asDiagonal();
  return sum_of_products(tamed) / std::max(bins.valid_count, 1.0);
}

/// How many eigenvalues stand above the Marchenko–Pastur edge of the others. Noise alone gives 1 if it is independent
/// from pixel to pixel, and more if not.
Index count_signals(const Vector& values, const Bins& bins) {
  constexpr double margin = 1.05;      // for the edge's own scatter
  constexpr double least_noise = 0.9;  // for the noise estimate's
  const auto bands = values.size();
  const double most_noise = std::min<double>(bins.pixels_in_each(), widest_noise_area);
  const double edge = margin * square(1 + std::sqrt(static_cast<double>(bands) / std::max(bins.valid_count, 1.0)));
  Index count = bands / 2;
  double noise = 1;
  for (int round = 0; round < 4; ++round) {
    noise = std::clamp(values.tail(std::max<Index>(1, bands - count)).mean(), least_noise, most_noise);
    count = (values.array() > edge * noise).count();
  }
  while (count > always_kept && values[count - 1] - noise < faintest_power * bins.pixels_in_each()) --count;
  return std::max<Index>(count, 1);
}

/// Fits the line through the medians of the darkest and of the brightest third, which strays do not move.
void fit_noise_curve(std::vector<std::pair<float, float>> variance_by_brightness, Residuals& residuals) {
  std::ranges::sort(variance_by_brightness);
  const auto third = std::max<std::size_t>(1, variance_by_brightness.size() / 3);
  const auto middle_of = [&](std::size_t first) {
    std::vector<float> variances(third);
    for (std::size_t at = 0; at < third; ++at) variances[at] = variance_by_brightness[first + at].second;
    return std::pair<double, double>(std::max(0.0F, variance_by_brightness[first + third / 2].first),
                                     quantile(variances, 0.5));
  };
  const auto [dim, dim_variance] = middle_of(0);
  const auto [bright, bright_variance] = middle_of(variance_by_brightness.size() - third);
  double mean = 0;
  for (const auto& [brightness, variance] : variance_by_brightness)
    mean += std::clamp<double>(brightness, 0, 4 * bright) / static_cast<double>(variance_by_brightness.size());
  // Shot noise grows no faster than the light.
  const double slope = std::clamp((bright_variance - dim_variance) / (bright - dim + 1), 0.0, dim_variance / (dim + 1));
  constexpr double least_level = 1e-3;  // a frame without noise
  residuals.level = std::max(dim_variance + slope * (mean - dim), least_level);
  residuals.curve.slope = static_cast<float>(slope / residuals.level);
  constexpr double least_dark_variance = 0.02;
  residuals.curve.dark = static_cast<float>(std::max(1 - residuals.curve.slope * mean, least_dark_variance));
}

double coarse_level_of(CubeView left, const Weights& excess) {
  const int side_x = std::min(coarse_side, left.width);
  const int side_y = std::min(coarse_side, left.height);
  Eigen::ArrayXf row(left.width);
  double sum = 0;
  for (int band = 0; band < left.count; ++band) {
    for (int y = 0; y + side_y <= left.height; y += side_y) {
      row.setZero();
      for (int line = y; line < y + side_y; ++line)
        row +=
            (excess.row(line).transpose().array() > 0).select(0, Eigen::ArrayXf::Map(left.row(band, line), left.width));
      for (int x = 0; x + side_x <= left.width; x += side_x) sum += square(row.segment(x, side_x).sum());
    }
  }
  return sum / static_cast<double>(left.size());
}

}  // namespace

/// The bins' scores, and what the basis leaves of them, both in units of one pixel's noise.
struct Subspace::Split {
  Cube scores;
  Cube left;
};

Subspace::Subspace(const Readings& readings, const Bins& bins) {
  const int bands = readings.cube.count;
  const Matrix binned = tamed_moment(bins);
  const auto band_noise = find_band_noise(readings, bins.gain, binned.diagonal().mean());
  noise_known = band_noise.known;
  noise = band_noise.deviations / bins.gain;
  mean = binned.diagonal().cwiseSqrt().cwiseMax(band_noise.deviations) / bins.gain;

  const Matrix variances = band_noise.deviations * band_noise.deviations.transpose();
  Matrix moment = bins.pixels_in_each() * binned.cwiseQuotient(variances);
  // A little of the differences brings in patterns that binning cancels.
  constexpr double differences_share = 0.1;
  if (bins.pixels_in_each() > 1 && noise_known)
    moment += differences_share * (band_noise.differences.cwiseQuotient(variances) - Matrix::Identity(bands, bands));
  const LeadingEigenvectors leading(moment);
  constexpr double rounding = 1e-3;
  Index kept =
      std::max<Index>(1, std::min<Index>((leading.values().array() > rounding).count(), std::lround(bins.valid_count)));
  if (noise_known) kept = count_signals(leading.values(), bins);
  if (bands <= few_bands) kept = bands;
  basis = leading.vectors(kept);
  if (basis.col(0).sum() < 0) basis.col(0) *= -1;
  for (int added = 0;; ++added) {
    const auto parts = split(bins);
    own = residuals_of(bins, parts);
    if (own.strays == 0 || added == most_rare_spectra) {
      choose_guides(bins, parts.scores);
      return;
    }
    add_rare_spectrum(parts.left);
  }
}

Subspace::Split Subspace::split(const Bins& bins) const {
  const auto& means = bins.means;
  const Weights to_scores = (projection() / bins.gain).cast<float>();
  const Weights back = basis.cast<float>();
  Cube scores(static_cast<int>(basis.cols()), means.height, means.width);
  Cube left(means.count, means.height, means.width);
  constexpr int bins_at_once = 512;
  parallel_for(static_cast<int>(means.area()), bins_at_once, [&](int begin, int end) {
    mix(to_scores, {means.data + begin, means.area()}, {scores.data + begin, means.area()}, end - begin);
    mix(back, {scores.data + begin, means.area()}, {left.data + begin, means.area()}, end - begin);
    for (int band = 0; band < means.count; ++band) {
      combine_rows(left.plane(band) + begin, -1, means.plane(band) + begin,
                   static_cast<float>(1 / (noise[band] * bins.gain)), left.plane(band) + begin, end - begin);
    }
  });
  return {std::move(scores), std::move(left)};
}

Residuals Subspace::residuals_of(const Bins& bins) const { return residuals_of(bins, split(bins)); }

Residuals Subspace::residuals_of(const Bins& bins, const Split& parts) const {
  Residuals residuals;
  residuals.excess.resize(bins.means.height, bins.means.width);
  using Row = Eigen::Array<float, 1, Eigen::Dynamic>;
  auto excess = Row::Map(residuals.excess.data(), residuals.excess.size());
  excess.setZero();
  const auto freedom = static_cast<float>(basis.rows() - basis.cols());
  if (!noise_known || freedom == 0 || bins.valid_count == 0) return residuals;

  const auto& [scores, left] = parts;
  const float to_variance = static_cast<float>(bins.pixels_in_each()) / freedom;
  Row variances = Row::Zero(left.area());
  for (int band = 0; band < left.count; ++band)
    variances += to_variance * Row::Map(left.plane(band), left.area()).square();
  const Row brightness = rows_of(scores).row(0);
  constexpr std::ptrdiff_t sample_size = 1500;
  std::vector<std::pair<float, float>> sample;
  for (std::ptrdiff_t bin = 0; bin < left.area(); bin += (std::lround(bins.valid_count) / sample_size) | 1) {
    if (bins.valid.data[bin] > 0) sample.emplace_back(brightness[bin], variances[bin]);
  }
  if (sample.empty()) return residuals;
  fit_noise_curve(sample, residuals);

  const Row expected = static_cast<float>(std::max(residuals.level, 1.0)) * residuals.curve.at(brightness.max(0)) +
                       to_variance * (static_cast<float>(model_share) * brightness).square();
  // The cube root of a chi-square is near normal. Noise that is not white has fewer degrees of freedom.
  const Row ratios = variances / expected;
  const float upper_sigma = std::cbrt(sampled_quantile(ratios.data(), ratios.size(), 0.84, sample_size)) - 1;
  const float sigma = std::clamp(upper_sigma, std::sqrt(2 / (9 * freedom)), 2 * std::sqrt(2 / (9 * freedom)));
  const auto limit = static_cast<float>(std::pow(1 + stray_sigmas * sigma, 3));
  excess = (ratios > limit).select((variances - expected) / (to_variance * brightness.square() + variances), 0);
  residuals.strays = static_cast<int>((ratios > limit).count());
  residuals.coarse_level = coarse_level_of(left, residuals.excess) * bins.pixels_in_each();
  return residuals;
}

bool Subspace::suits(const Residuals& other) const {
  constexpr double level_tolerance = 1.25;  // of the variance, so 12% of the noise
  constexpr double coarse_tolerance = 1.5;
  return noise_known && own.level > 0 && other.level < level_tolerance * own.level &&
         own.level < level_tolerance * other.level &&
         other.coarse_level < coarse_tolerance * own.coarse_level + other.level / 2;
}

/// A few pixels have too little power for an eigenvector of their own, however plainly they differ from the others.
void Subspace::add_rare_spectrum(const Cube& left) {
  std::vector<Index> strays;
  for (Index bin = 0; bin < left.area(); ++bin) {
    if (own.excess.data()[bin] > 0) strays.push_back(bin);
  }
  // Each counts by its direction alone, so that no spike comes before a target.
  const Matrix spectra = rows_of(left)(Eigen::seq(0, left.count - 1), strays).cast<double>().colwise().normalized();
  Vector rare = LeadingEigenvectors(spectra * spectra.transpose()).vectors(1);
  rare -= basis * (basis.transpose() * rare);
  basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
  basis.rightCols(1) = rare.normalized();
}

void Subspace::choose_guides(const Bins& bins, const Cube& scores) {
  const Eigen::ArrayXXf by_bin = rows_of(scores).transpose();
  const Eigen::ArrayXf variances =
      own.curve.at(by_bin.col(0).max(0)) * static_cast<float>(noise_area() / bins.pixels_in_each());
  std::vector<Index> order(basis.cols());
  std::iota(order.begin(), order.end(), 0);
  const auto others = std::stable_partition(order.begin(), order.end(), [&](Index plane) {
    return plane == 0 || (by_bin.col(plane).square() > static_cast<float>(square(guide_sigmas)) * variances).any();
  });
  guides = static_cast<int>(others - order.begin());
  basis = Matrix(basis(Eigen::seq(0, basis.rows() - 1), order));
}

Vector Subspace::noise_of(const Vector& readings) const {
  const double dark = std::min(own.curve.dark, 1.0F);
  return noise.array() * (noise_area() * (dark + (1 - dark) * readings.array().max(0) / mean.array())).sqrt();
}

double Subspace::noise_area() const { return std::clamp(own.level, 1.0, widest_noise_area); }

}  // namespace spi
