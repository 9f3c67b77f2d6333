#include "polarimeter/carrier_filter.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "polarimeter/carrier_filter.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

template <int radius>
HWY_INLINE void filter_down(const CarrierFilter& filter, const float* const* rows, int length, Rows<float> out) {
  const auto taps = filter.down;
  const float* in[2 * radius + 1];
  std::copy_n(rows, 2 * radius + 1, in);
  for (int x = -16; x < length + 8; x += lanes) {
    Vec pairs[radius + 1] = {load(in[radius] + x)};
    for (int tap = 1; tap <= radius; ++tap) pairs[tap] = load(in[radius - tap] + x) + load(in[radius + tap] + x);
    for (int carrier = 0; carrier < 3; ++carrier) {
      Vec sum = pairs[0] * all(taps[carrier][0]);
      for (int tap = 1; tap <= radius; ++tap) sum = hn::MulAdd(pairs[tap], all(taps[carrier][tap]), sum);
      store(sum, out[carrier] + x);
    }
  }
}

template <int radius>
HWY_INLINE void filter_with(const CarrierFilter& filter, const float* const* rows, int y, int length,
                            const float* poison, Rows<float> scratch, std::array<float*, 3> out, bool past_cache,
                            const std::array<Upcoming, 2>& upcoming) {
  filter_down<radius>(filter, rows, length, scratch);
  const auto taps = filter.across;
  const std::ptrdiff_t dilation = filter.dilation;
  const float* own = rows[radius];
  Vec weights[3][4];
  for (int output = 0; output < 3; ++output) {
    for (int source = 0; source < 4; ++source)
      weights[output][source] = hn::LoadDup128(f32, filter.weights[y & 3][output][source].data());
  }
  Prefetcher first(upcoming[0]);
  Prefetcher second(upcoming[1]);
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    first.fetch();
    second.fetch();
    Vec carriers[3];
    for (int carrier = 0; carrier < 3; ++carrier) {
      const float* at = scratch[carrier] + x;
      carriers[carrier] = load(at) * all(taps[carrier][0]);
      for (int tap = 1; tap <= radius; ++tap)
        carriers[carrier] = hn::MulAdd(load(at - tap * dilation) + load(at + tap * dilation), all(taps[carrier][tap]),
                                       carriers[carrier]);
    }
    for (int output = 0; output < 3; ++output) {
      Vec sum = load(own + x) * weights[output][3];
      for (int carrier = 0; carrier < 3; ++carrier) sum = hn::MulAdd(carriers[carrier], weights[output][carrier], sum);
      if (poison && output > 0) sum += load(poison + x);
      if (past_cache) {
        stream(sum, out[output] + x, count);
      } else {
        store(sum, out[output] + x, count);
      }
    }
  });
}

void filter_any(const CarrierFilter& filter, const float* const* rows, int y, int length, const float* poison,
                Rows<float> scratch, const std::array<float*, 3>& out, bool past_cache,
                const std::array<Upcoming, 2>& upcoming) {
  if (filter.radius == 1) filter_with<1>(filter, rows, y, length, poison, scratch, out, past_cache, upcoming);
  if (filter.radius == 2) filter_with<2>(filter, rows, y, length, poison, scratch, out, past_cache, upcoming);
  if (filter.radius == 3) filter_with<3>(filter, rows, y, length, poison, scratch, out, past_cache, upcoming);
}

void poison_near(const float* const* rows, int count, int reach, float limit, int length, float* scratch, float* out) {
  for (int x = -16; x < length + 8; x += lanes) {
    Vec highest = load(rows[0] + x);
    for (int row = 1; row < count; ++row) highest = hn::Max(highest, load(rows[row] + x));
    store(highest, scratch + x);
  }
  for (int x = 0; x < length; x += lanes) {
    Vec highest = load(scratch + x);
    for (int step = 1; step <= reach; ++step)
      highest = hn::Max(highest, hn::Max(load(scratch + x - step), load(scratch + x + step)));
    store(hn::IfThenElseZero(hn::Ge(highest, all(limit)), unknown()), out + x);
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(filter_any);
HWY_EXPORT(poison_near);

void filter_row(const CarrierFilter& filter, const float* const* rows, int y, int length, const float* poison,
                Rows<float> scratch, const std::array<float*, 3>& out, bool past_cache,
                const std::array<Upcoming, 2>& upcoming) {
  HWY_DYNAMIC_DISPATCH(filter_any)(filter, rows, y, length, poison, scratch, out, past_cache, upcoming);
}

void poison_row(const float* const* rows, int count, int reach, float limit, int length, float* scratch, float* out) {
  HWY_DYNAMIC_DISPATCH(poison_near)(rows, count, reach, limit, length, scratch, out);
}

}  // namespace spi
#endif
