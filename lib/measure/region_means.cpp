#include "measure/region_means.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "measure/region_errors.hpp"
#include "numeric/statistics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measure/region_means.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// Adds to `totals` the count of pixels that are finite in all four rows, then each row's sum less its pivot, then
/// their squares.
void add_run(const std::array<const float*, 4>& rows, const std::array<float, 4>& pivots, int length, double* totals) {
  Vec sums[9];
  std::fill_n(sums, 9, all(0));
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    Vec values[4];
    for (int row = 0; row < 4; ++row) values[row] = load(rows[row] + x, count) - all(pivots[row]);
    const auto valid = hn::And(hn::FirstN(f32, count), hn::IsFinite(values[0] + values[1] + values[2] + values[3]));
    sums[0] += hn::IfThenElseZero(valid, all(1));
    for (int row = 0; row < 4; ++row) {
      const Vec value = hn::IfThenElseZero(valid, values[row]);
      sums[1 + row] += value;
      sums[5 + row] = hn::MulAdd(value, value, sums[5 + row]);
    }
  });
  for (int sum = 0; sum < 9; ++sum) totals[sum] += hn::GetLane(hn::SumOfLanes(f32, sums[sum]));
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(add_run);

constexpr int longest_run = 2048;  // that floats can sum without loss

using Totals = std::array<double, 9>;

/// The planes of one band. S0 stands in for a component that is not there.
struct Band {
  std::array<const float*, 4> planes;
  int width;

  /// Near the mean, so that a small spread is not lost beside it.
  std::array<float, 4> pivots(const Box& box) const {
    std::array<float, 4> middle{};
    for (int component = 0; component < 4; ++component)
      middle[component] = sampled_quantile(planes[component] + std::ptrdiff_t{box.y + box.height / 2} * width + box.x,
                                           box.width, 0.5, 3);
    return middle;
  }

  Totals sum(const Box& box, const std::array<float, 4>& pivots) const {
    Totals totals{};
    const bool joined = box.width == width;
    const int length = joined ? width * box.height : box.width;
    for (int y = box.y; y < box.y + (joined ? 1 : box.height); ++y) {
      for (int done = 0; done < length; done += longest_run) {
        auto rows = planes;
        for (auto& row : rows) row += std::ptrdiff_t{y} * width + box.x + done;
        HWY_DYNAMIC_DISPATCH(add_run)(rows, pivots, std::min(longest_run, length - done), totals.data());
      }
    }
    return totals;
  }
};

RegionMeans measure(const Frame& stokes, const Box& box, const std::array<bool, 4>& known) {
  const int bands = stokes.format.bands;
  const int rows_at_once = ceil_div(1 << 17, box.width);
  const int parts = ceil_div(box.height, rows_at_once);
  const auto band_at = [&](int band) {
    Band planes{{}, stokes.format.width};
    for (int component = 0; component < 4; ++component)
      planes.planes[component] = stokes.cube().plane((known[component] ? component * bands : 0) + band);
    return planes;
  };
  std::vector<Totals> totals(static_cast<std::size_t>(bands) * parts);
  parallel_for(
      bands * parts, ceil_div(1 << 16, box.width * std::min(box.height, rows_at_once)), [&](int begin, int end) {
        for (int index = begin; index < end; ++index) {
          const auto band = band_at(index / parts);
          const int top = index % parts * rows_at_once;
          totals[index] =
              band.sum({box.x, box.y + top, box.width, std::min(rows_at_once, box.height - top)}, band.pivots(box));
        }
      });
  RegionMeans result;
  result.errors = region_errors(stokes, box);
  for (int band = 0; band < bands; ++band) {
    Totals sum{};
    for (int part = 0; part < parts; ++part)
      std::ranges::transform(sum, totals[band * parts + part], sum.begin(), std::plus());
    const auto pivots = band_at(band).pivots(box);
    result.valid.push_back(sum[0]);
    for (int component = 0; component < 4; ++component) {
      const bool measured = known[component] && sum[0] > 0;
      const double offset = sum[1 + component] / sum[0];
      result.means[component].push_back(measured ? pivots[component] + offset : NAN);
      result.spreads[component].push_back(
          measured ? std::sqrt(std::max(0.0, sum[5 + component] / sum[0] - square(offset))) : NAN);
    }
  }
  return result;
}

}  // namespace

std::vector<double> RegionMeans::curve(Quantity quantity, const Format& stokes) const {
  const auto formula = Formula::of(quantity);
  const auto count = static_cast<int>(valid.size());
  std::vector<float> values(count, NAN);
  std::array<std::vector<float>, 4> components;
  for (int component = 0; component < 4; ++component)
    components[component].assign(means[component].begin(), means[component].end());
  if (standing_of(formula, stokes) != Standing::not_measured)
    evaluate(formula, {components[0].data(), components[1].data(), components[2].data(), components[3].data()},
             values.data(), count);
  return {values.begin(), values.end()};
}

std::vector<double> RegionMeans::errors_of(Quantity quantity, const Format& stokes) const {
  // The error lies mostly in the two components that share the slowest fringe, so each is given half its variance.
  constexpr double component_share = 1 / std::numbers::sqrt2;
  constexpr double any_angle = 51.96;  // the standard deviation of an AoLP that could be anything
  const auto values = curve(quantity, stokes);
  const auto dolp = curve(Quantity::dolp, stokes);
  std::vector<double> deviations(errors.size(), NAN);
  for (std::size_t band = 0; band < errors.size(); ++band) {
    if (std::isnan(values[band])) continue;
    deviations[band] = component_share * errors[band];
    if (quantity == Quantity::aolp)
      deviations[band] = std::min(90 / std::numbers::pi * deviations[band] / dolp[band], any_angle);
  }
  return deviations;
}

std::vector<RegionMeans> measure_regions(const Frame& stokes, const std::vector<Region>& regions) {
  std::array<bool, 4> known{};
  for (int component = 0; component < 4; ++component)
    known[component] =
        standing_of(Formula::of(static_cast<Quantity>(component)), stokes.format) != Standing::not_measured;
  std::vector<RegionMeans> all;
  all.reserve(regions.size());
  for (const auto& region : regions) all.push_back(measure(stokes, region.box, known));
  return all;
}

}  // namespace spi
#endif
