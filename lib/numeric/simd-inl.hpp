// Vector helpers, compiled once for each instruction set. Include it after hwy/foreach_target.h.
#if defined(SPI_NUMERIC_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPI_NUMERIC_SIMD_INL
#undef SPI_NUMERIC_SIMD_INL
#else
#define SPI_NUMERIC_SIMD_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include <algorithm>
#include "base/memory.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using Vec = hn::Vec<FloatTag>;
inline constexpr FloatTag f32;
inline constexpr hn::RebindToSigned<FloatTag> i32;
inline constexpr int lanes = hn::MaxLanes(f32);

HWY_INLINE Vec all(float value) { return hn::Set(f32, value); }

/// The first `count` lanes; the others are zero.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_as(Tag tag, const hn::TFromD<Tag>* from, int count) {
  if (count == lanes) return hn::LoadU(tag, from);
  hn::TFromD<Tag> part[lanes] = {};
  std::memcpy(part, from, std::min<std::size_t>(count * sizeof(*from), sizeof(part)));
  return hn::LoadU(tag, part);
}

template <class Tag>
HWY_INLINE void store_as(Tag tag, hn::Vec<Tag> value, hn::TFromD<Tag>* to, int count) {
  if (count == lanes) return hn::StoreU(value, tag, to);
  hn::TFromD<Tag> part[lanes];
  hn::StoreU(value, tag, part);
  std::memcpy(to, part, count * sizeof(*to));
}

HWY_INLINE Vec load(const float* from, int count = lanes) { return load_as(f32, from, count); }
HWY_INLINE void store(Vec value, float* to, int count = lanes) { store_as(f32, value, to, count); }

/// Stores past the cache, for results too large to stay in it.
HWY_INLINE void stream(Vec value, float* to, int count = lanes) {
  if (count == lanes && reinterpret_cast<std::uintptr_t>(to) % sizeof(Vec) == 0) return hn::Stream(value, f32, to);
  store(value, to, count);
}

/// Prefetches a vector's worth of upcoming memory at each call. A loop that waits for its stores has the time, and the
/// later loop that reads that memory has not.
class Prefetcher {
 public:
  explicit Prefetcher(const Upcoming& upcoming)
      : at_(reinterpret_cast<std::uintptr_t>(upcoming.start)),
        step_(static_cast<std::uintptr_t>(lanes * upcoming.bytes_per_value)) {}

  HWY_INLINE void fetch() {
    constexpr int for_reading = 0;
    constexpr int into_second_cache = 2;
    if (at_ == 0) return;
    at_ += step_;
    __builtin_prefetch(reinterpret_cast<const void*>(at_), for_reading, into_second_cache);
  }

 private:
  std::uintptr_t at_;  // not a pointer, since it may run past the end
  std::uintptr_t step_;
};

/// Calls `step(index, count)` for each vector of a row; `count` is `lanes` but for the last.
template <class Step>
HWY_INLINE HWY_FLATTEN void for_vectors(int length, const Step& step) {
  int index = 0;
  for (; index + lanes <= length; index += lanes) step(index, lanes);
  if (index < length) step(index, length - index);
}

HWY_INLINE Vec unknown() { return hn::BitCast(f32, hn::Set(i32, 0x7fc00000)); }

/// Unlike Min and Max, these keep a NaN on every instruction set.
HWY_INLINE Vec at_most(Vec value, Vec limit) { return hn::IfThenElse(hn::Gt(value, limit), limit, value); }
HWY_INLINE Vec at_least(Vec value, Vec limit) { return hn::IfThenElse(hn::Lt(value, limit), limit, value); }

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
