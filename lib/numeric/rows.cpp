#include "numeric/rows.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/rows.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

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

int clear(Rows<float> rows, int row_count, int length, float lowest, float highest, float* valid) {
  int invalid = 0;
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    auto sound = hn::FirstN(f32, lanes);
    for (int row = 0; row < row_count; ++row) {
      const Vec value = load(rows[row] + x, count);
      sound = hn::And(sound, hn::And(hn::Ge(value, all(lowest)), hn::Le(value, all(highest))));
    }
    store(hn::IfThenElseZero(sound, all(1)), valid + x, count);
    if (hn::AllTrue(f32, sound)) return;
    invalid += lanes - static_cast<int>(hn::CountTrue(f32, sound));
    for (int row = 0; row < row_count; ++row)
      store(hn::IfThenElseZero(sound, load(rows[row] + x, count)), rows[row] + x, count);
  });
  return length - invalid;
}

void weigh(const std::vector<std::vector<Tap>>& taps, Rows<const float> in, Rows<float> out, int length,
           const Upcoming& upcoming) {
  Prefetcher prefetcher(upcoming);
  for (std::ptrdiff_t row = 0; row < std::ssize(taps); ++row) {
    const auto& own = taps[row];
    float* to = out[row];
    if (own.size() == 4) {  // a cubic, as nearly always: its rows and weights stay in registers
      const float* rows[4];
      Vec weights[4];
      for (int tap = 0; tap < 4; ++tap) {
        rows[tap] = in[own[tap].node];
        weights[tap] = all(static_cast<float>(own[tap].weight));
      }
      for_vectors(length, [&](int x, int count) HWY_ATTR {
        prefetcher.fetch();
        Vec sum = load(rows[0] + x) * weights[0];
        for (int tap = 1; tap < 4; ++tap) sum = hn::MulAdd(load(rows[tap] + x), weights[tap], sum);
        stream(sum, to + x, count);
      });
      continue;
    }
    for_vectors(length, [&](int x, int count) HWY_ATTR {
      Vec sum = own.empty() ? unknown() : all(0);
      for (const auto& tap : own) sum = hn::MulAdd(load(in[tap.node] + x), all(static_cast<float>(tap.weight)), sum);
      stream(sum, to + x, count);
    });
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(combine);
HWY_EXPORT(sum_neighbours);
HWY_EXPORT(clear);
HWY_EXPORT(weigh);

void combine_rows(const float* first, float a, const float* second, float b, float* out, int length) {
  HWY_DYNAMIC_DISPATCH(combine)(first, a, second, b, out, length);
}

void bin_row(const float* in, int bin, float gain, float* out, int length) {
  HWY_DYNAMIC_DISPATCH(sum_neighbours)(in, bin, gain, out, length);
}

int clear_invalid(Rows<float> rows, int count, int length, float lowest, float highest, float* valid) {
  return HWY_DYNAMIC_DISPATCH(clear)(rows, count, length, lowest, highest, valid);
}

void weigh_rows(const std::vector<std::vector<Tap>>& taps, Rows<const float> in, Rows<float> out, int length,
                const Upcoming& upcoming) {
  HWY_DYNAMIC_DISPATCH(weigh)(taps, in, out, length, upcoming);
}

void transpose(Rows<const float> in, int count, int length, Rows<float> out) {
  using Tile = Eigen::Map<Eigen::Matrix4f, 0, Eigen::OuterStride<>>;
  for (int x = 0; x < length; x += 4) {
    for (int y = 0; y < count; y += 4) {
      Eigen::Matrix4f tile = Tile(const_cast<float*>(in[y] + x), Eigen::OuterStride<>(in.stride));
      tile.transposeInPlace();
      Tile(out[x] + y, Eigen::OuterStride<>(out.stride)) = tile;
    }
  }
}

}  // namespace spi
#endif
