// Loads and stores a sensor's counts as vectors of floats.
#if defined(SPI_SENSOR_COUNTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPI_SENSOR_COUNTS_INL
#undef SPI_SENSOR_COUNTS_INL
#else
#define SPI_SENSOR_COUNTS_INL
#endif

#include "numeric/simd-inl.hpp"
#include "sensor/counts.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

template <class Sample, bool swapped>
struct Counts {
  static constexpr std::ptrdiff_t bytes = sizeof(Sample);

  static HWY_INLINE Vec load(const std::uint8_t* row, int x, int count) {
    auto samples = load_as(hn::Rebind<Sample, FloatTag>(), reinterpret_cast<const Sample*>(row) + x, count);
    if constexpr (swapped) samples = hn::Or(hn::ShiftLeft<8>(samples), hn::ShiftRight<8>(samples));
    return hn::ConvertTo(f32, hn::PromoteTo(i32, samples));
  }
};

/// Rounded, and held within what one or two bytes can hold.
HWY_INLINE void store_counts(Vec values, int bytes, std::uint8_t* row, int x, int count) {
  constexpr hn::Rebind<std::uint8_t, FloatTag> u8;
  constexpr hn::Rebind<std::uint16_t, FloatTag> u16;
  const auto counts = hn::NearestInt(values);
  if (bytes == 1) store_as(u8, hn::DemoteTo(u8, counts), row + x, count);
  if (bytes == 2) store_as(u16, hn::DemoteTo(u16, counts), reinterpret_cast<std::uint16_t*>(row) + x, count);
}

/// Calls `work` with the `Counts` that reads this layout's samples.
template <class Work>
HWY_INLINE auto with_counts(Pixels pixels, const Work& work) {
  const auto& layout = layout_of(pixels);
  if (layout.sample_bytes == 1) return work(Counts<std::uint8_t, false>());
  return layout.big_endian ? work(Counts<std::uint16_t, true>()) : work(Counts<std::uint16_t, false>());
}

/// As `read_counts`, but `finish(vector, x)` has the last word on each vector.
template <class Finish>
HWY_INLINE bool scale_counts(const Frame& frame, int y, const CountScale& scale, float* out, const Finish& finish) {
  const Vec gain = all(scale.gain);
  const Vec black = all(scale.black);
  const std::uint8_t* row = frame.row(y);
  auto highest = hn::Zero(i32);
  with_counts(frame.format.pixels, [&](auto source) HWY_ATTR {
    for_vectors(frame.format.width * layout_of(frame.format.pixels).samples, [&](int x, int count) HWY_ATTR {
      const Vec counts = source.load(row, x, count);
      highest = hn::Max(highest, hn::BitCast(i32, counts));
      store(finish((counts - black) * gain, x), out + x, count);
    });
  });
  return hn::GetLane(hn::BitCast(f32, hn::MaxOfLanes(i32, highest))) >= scale.saturation;
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
