#include "scatter/descatter/row_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scatter/descatter/row_kernels.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

template <int channels>
HWY_INLINE void unveil(const float* const* given, const MapRow* rows, float strength, std::array<float*, 3> out,
                       int length) {
  std::array<const float*, channels> in;
  std::array<MapRow, channels + 2> maps;
  std::copy_n(given, channels, in.begin());
  std::copy_n(rows, channels + 2, maps.begin());
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    const auto map = [&](int index) HWY_ATTR {
      const Vec above = load(maps[index].above + x, count);
      return hn::MulAdd(load(maps[index].below + x, count) - above, all(maps[index].share), above);
    };
    Vec sum = load(in[0] + x, count);
    for (int channel = 1; channel < channels; ++channel) sum += load(in[channel] + x, count);
    const Vec hidden = at_least(at_most(hn::MulAdd(map(0), sum * all(1.0F / channels), map(1)), all(1)), all(0));
    const Vec gain = all(1) / hn::NegMulAdd(all(strength), hidden, all(1));
    for (int channel = 0; channel < channels; ++channel)
      store(hn::MulAdd(hn::MulSub(load(in[channel] + x, count), map(2 + channel), all(1)), gain, all(1)),
            out[channel] + x, count);
  });
}

void unveil_row(const float* const* in, int channels, const MapRow* maps, float strength,
                const std::array<float*, 3>& out, int length) {
  if (channels == 1) {
    unveil<1>(in, maps, strength, out, length);
  } else {
    unveil<3>(in, maps, strength, out, length);
  }
}

void tally(const float* values, float* sums, float* counts, int length) {
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    const Vec value = load(values + x, count);
    const auto known = hn::Le(hn::Abs(value), all(1e30F));
    store(load(sums + x, count) + hn::IfThenElseZero(known, value), sums + x, count);
    store(load(counts + x, count) + hn::IfThenElseZero(known, all(1)), counts + x, count);
  });
}

void quantize_row(const float* values, float black, float gain, int bytes, std::uint8_t* out, int length) {
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    const Vec scaled = (load(values + x, count) - all(black)) * all(gain);
    store_counts(hn::IfThenElseZero(hn::Gt(scaled, all(0)), hn::Min(scaled, all(65535))), bytes, out, x, count);
  });
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(unveil_row);
HWY_EXPORT(tally);
HWY_EXPORT(quantize_row);

void remove_veil(std::span<const float* const> in, std::span<const MapRow> maps, float strength,
                 const std::array<float*, 3>& out, int length) {
  HWY_DYNAMIC_DISPATCH(unveil_row)(in.data(), static_cast<int>(in.size()), maps.data(), strength, out, length);
}

void add_finite(const float* values, float* sums, float* counts, int length) {
  HWY_DYNAMIC_DISPATCH(tally)(values, sums, counts, length);
}

void quantize(const float* values, float black, float gain, int bytes, std::uint8_t* out, int length) {
  HWY_DYNAMIC_DISPATCH(quantize_row)(values, black, gain, bytes, out, length);
}

}  // namespace spi
#endif
