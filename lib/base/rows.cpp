#include "base/rows.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/rows.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

void combine(const float* first, float a, const float* second, float b, float* out, int length) {
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    store(hn::MulAdd(load(first + x, count), all(a), load(second + x, count) * all(b)), out + x, count);
  });
}

/// The sums of `bin` neighbours, a power of two, from `bin` vectors.
template <int bin>
HWY_INLINE Vec neighbour_sums(const float* in) {
  if constexpr (bin == 1) {
    return load(in);
  } else {
    const Vec low = neighbour_sums<bin / 2>(in);
    const Vec high = neighbour_sums<bin / 2>(in + std::ptrdiff_t{bin / 2} * lanes);
    return hn::ConcatEven(f32, high, low) + hn::ConcatOdd(f32, high, low);
  }
}

template <int bin>
HWY_INLINE void bin_vectors(const float* in, float gain, float* out, int length) {
  for (int x = 0; x < length; x += lanes) {
    const std::ptrdiff_t at = std::min(x, length - lanes);  // the last vector overlaps the one before
    store(neighbour_sums<bin>(in + at * bin) * all(gain), out + at);
  }
}

void sum_neighbours(const float* in, int bin, float gain, float* out, int length) {
  if (length >= lanes && bin == 1) return bin_vectors<1>(in, gain, out, length);
  if (length >= lanes && bin == 2) return bin_vectors<2>(in, gain, out, length);
  if (length >= lanes && bin == 4) return bin_vectors<4>(in, gain, out, length);
  if (length >= lanes && bin == 8) return bin_vectors<8>(in, gain, out, length);
  for (std::ptrdiff_t x = 0; x < length; ++x) out[x] = gain * std::accumulate(in + x * bin, in + (x + 1) * bin, 0.0F);
}

int clear(Rows<float> rows, int row_count, int length, float limit, float* valid) {
  int invalid = 0;
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    auto sound = hn::Le(hn::Abs(load(rows[0] + x, count)), all(limit));
    for (int row = 1; row < row_count; ++row)
      sound = hn::And(sound, hn::Le(hn::Abs(load(rows[row] + x, count)), all(limit)));
    store(hn::IfThenElseZero(sound, all(1)), valid + x, count);
    if (hn::AllTrue(f32, sound)) return;
    invalid += lanes - static_cast<int>(hn::CountTrue(f32, sound));
    for (int row = 0; row < row_count; ++row)
      store(hn::IfThenElseZero(sound, load(rows[row] + x, count)), rows[row] + x, count);
  });
  return length - invalid;
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(combine);
HWY_EXPORT(sum_neighbours);
HWY_EXPORT(clear);

void combine_rows(const float* first, float a, const float* second, float b, float* out, int length) {
  HWY_DYNAMIC_DISPATCH(combine)(first, a, second, b, out, length);
}

void bin_row(const float* in, int bin, float gain, float* out, int length) {
  HWY_DYNAMIC_DISPATCH(sum_neighbours)(in, bin, gain, out, length);
}

int clear_invalid(Rows<float> rows, int count, int length, float limit, float* valid) {
  return HWY_DYNAMIC_DISPATCH(clear)(rows, count, length, limit, valid);
}

}  // namespace spi
#endif
