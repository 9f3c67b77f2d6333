#include "demod/noise/nonlocal_means.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "demod/noise/nonlocal_means.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// 2 to the power of `exponent`, which is at most 0, to 0.3%.
HWY_INLINE Vec rough_exp2(Vec exponent) {
  const Vec clamped = hn::Max(exponent, all(-30));
  const Vec whole = hn::Floor(clamped);
  const Vec part = clamped - whole;
  const Vec mantissa = hn::MulAdd(hn::MulAdd(part, all(0.34F), all(0.66F)), part, all(1));
  return hn::BitCast(f32, hn::BitCast(i32, mantissa) + hn::ShiftLeft<23>(hn::ConvertTo(i32, whole)));
}

/// Works down a band of rows, keeping the last rows' distances and weights in rings that stay in cache.
template <int side>
class BandFilter {
 public:
  BandFilter(const NonlocalPass& pass, const PaddedPlanes& values, const PaddedPlanes& variance)
      : pass_(pass),
        values_(values),
        variance_(variance),
        length_(padded(values.width) + 2 * PaddedPlanes::margin_x),
        rings_((3 + ring_rows) * pairs, 1, length_) {
    std::fill_n(rings_.data, rings_.size(), 0);
  }

  void run(int begin, int end, const PaddedPlanes& out, const PaddedPlanes& out_variance) const {
    const int first = std::max(0, begin - side / 2 * pass_.dilation);
    if (pass_.patches) {
      compare(first - 1);
      compare(first);
    }
    for (int y = first; y < end; ++y) {
      compare(pass_.patches ? y + 1 : y);
      weigh(y);
      if (y >= begin) average(y, out, out_variance);
    }
  }

 private:
  static constexpr int ring_rows = 7;
  static constexpr int into_second_cache = 2;

  // The distance from p to p + o is that from p + o back to p, so only half of the neighbors are compared.
  static constexpr int pairs = side * side / 2;
  static constexpr int step_y(int pair) { return (pair + pairs + 1) / side - side / 2; }
  static constexpr int step_x(int pair) { return (pair + pairs + 1) % side - side / 2; }

  float* distances(int y, int pair) const { return rings_.plane((y + 3) % 3 * pairs + pair) + PaddedPlanes::margin_x; }
  float* weights(int y, int pair) const {
    return rings_.plane((3 + (y + ring_rows) % ring_rows) * pairs + pair) + PaddedPlanes::margin_x;
  }
  std::ptrdiff_t offset(const PaddedPlanes& planes, int pair) const {
    return pass_.dilation * (step_y(pair) * planes.row_stride() + step_x(pair));
  }

  void compare(int y) const {
    const auto row = values_.row(y);
    const float* variance = variance_.row(y).data;
    // The processor does not foresee reads that go across so many planes.
    const std::ptrdiff_t upcoming = (side / 2 * pass_.dilation + 1) * values_.row_stride();
    std::ptrdiff_t offsets[pairs];
    for (int pair = 0; pair < pairs; ++pair) offsets[pair] = offset(values_, pair);
    for (int x = 0; x < values_.width; x += lanes) {
      Vec sums[pairs];
      std::fill_n(sums, pairs, all(0));
      for (int guide = 0; guide < pass_.guides; ++guide) {
        const float* at = row[guide] + x;
        const Vec own = load(at);
        __builtin_prefetch(at + upcoming, 0, into_second_cache);
#pragma GCC unroll 12
        for (int pair = 0; pair < pairs; ++pair) {
          const Vec difference = own - load(at + offsets[pair]);
          sums[pair] = hn::MulAdd(difference, difference, sums[pair]);
        }
      }
#pragma GCC unroll 12
      for (int pair = 0; pair < pairs; ++pair) {
        store(sums[pair] * hn::ApproximateReciprocal(load(variance + x) + load(variance + x + offset(variance_, pair))),
              distances(y, pair) + x);
      }
    }
  }

  void weigh(int y) const {
    const auto guides = static_cast<float>(pass_.guides);
    const float fall = std::numbers::log2e_v<float> / (pass_.width * std::sqrt(guides));
    const Vec slope = all(pass_.patches ? -fall / 9 : -fall);
    for (int pair = 0; pair < pairs; ++pair) {
      const float* above = distances(y - 1, pair);
      const float* here = distances(y, pair);
      const float* below = distances(y + 1, pair);
      float* out = weights(y, pair);
      const auto across = [](const float* at) HWY_ATTR { return load(at - 1) + load(at) + load(at + 1); };
      for (int x = 0; x < values_.width; x += lanes) {
        const Vec distance = pass_.patches ? across(above + x) + across(here + x) + across(below + x) : load(here + x);
        store(rough_exp2(hn::Min(hn::MulAdd(distance, slope, all(guides * fall)), all(0))), out + x);
      }
    }
  }

  void average(int y, const PaddedPlanes& out, const PaddedPlanes& out_variance) const {
    const auto row = values_.row(y);
    const float* variance = variance_.row(y).data;
    const float* likeness[2 * pairs];
    std::ptrdiff_t value_offsets[2 * pairs];
    std::ptrdiff_t variance_offsets[2 * pairs];
    for (int pair = 0; pair < pairs; ++pair) {
      likeness[pair] = weights(y, pair);
      likeness[pairs + pair] =
          weights(y - pass_.dilation * step_y(pair), pair) - std::ptrdiff_t{pass_.dilation} * step_x(pair);
      value_offsets[pairs + pair] = -(value_offsets[pair] = offset(values_, pair));
      variance_offsets[pairs + pair] = -(variance_offsets[pair] = offset(variance_, pair));
    }
    for (int x = 0; x < values_.width; x += lanes) {
      // Relative to the pixel's own weight, so that none overflows.
      const Vec own_variance = load(variance + x);
      Vec shares[2 * pairs];
      Vec total = all(1);
      Vec spread = all(1);
#pragma GCC unroll 24
      for (int other = 0; other < 2 * pairs; ++other) {
        const Vec like = load(likeness[other] + x);
        shares[other] =
            like *
            hn::Min(own_variance * hn::ApproximateReciprocal(load(variance + x + variance_offsets[other])), all(1e6F));
        total += shares[other];
        spread = hn::MulAdd(shares[other], like, spread);
      }
      const Vec scale = all(1) / total;
      const auto known = hn::Lt(own_variance, all(no_knowledge));
      store(hn::IfThenElse(known, own_variance * spread * scale * scale, own_variance), out_variance.row(y).data + x);
      for (int plane = 0; plane < out.count; ++plane) {
        const float* at = row[plane] + x;
        __builtin_prefetch(out.row(y + 1)[plane] + x, 1, into_second_cache);
        Vec sums[4] = {load(at), all(0), all(0), all(0)};
#pragma GCC unroll 24
        for (int other = 0; other < 2 * pairs; ++other)
          sums[other % 4] = hn::MulAdd(shares[other], load(at + value_offsets[other]), sums[other % 4]);
        store(hn::IfThenElseZero(known, (sums[0] + sums[1] + sums[2] + sums[3]) * scale), out.row(y)[plane] + x);
      }
    }
  }

  NonlocalPass pass_;
  const PaddedPlanes& values_;
  const PaddedPlanes& variance_;
  int length_;
  Cube rings_;
};

void filter_band(const NonlocalPass& pass, const PaddedPlanes& values, const PaddedPlanes& variance, int begin, int end,
                 const PaddedPlanes& out, const PaddedPlanes& out_variance) {
  if (pass.side == 3) return BandFilter<3>(pass, values, variance).run(begin, end, out, out_variance);
  BandFilter<5>(pass, values, variance).run(begin, end, out, out_variance);
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(filter_band);

void PaddedPlanes::reshape(int planes, int rows, int columns, float outside) {
  if (planes == count && rows == height && columns == width) return;
  count = planes;
  height = rows;
  width = columns;
  // An odd number of cache lines, so that the planes fall into different cache sets.
  plane_stride_ = (padded(width) + margin_x) | margin_x;
  const auto size = row_stride() * (height + 2 * margin_y) + std::ptrdiff_t{2} * margin_x;
  origin_ = storage_.reserve(size) + margin_y * row_stride() + margin_x;
  std::fill(storage_.data(), row(0).data, outside);
  std::fill(row(height).data, storage_.data() + size, outside);
  for (int line = 0; line < height * count; ++line) std::fill(row(0)[line] + width, row(0)[line + 1], outside);
}

void nonlocal_means(const NonlocalPass& pass, const PaddedPlanes& values, const PaddedPlanes& variance,
                    const PaddedPlanes& out, const PaddedPlanes& out_variance) {
  constexpr int least_rows = 12;  // each piece compares some rows above its first again
  parallel_for(values.height, grain_for(values.height, least_rows), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(filter_band)(pass, values, variance, begin, end, out, out_variance);
  });
}

}  // namespace spi
#endif
