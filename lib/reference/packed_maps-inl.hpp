// Unpacks two maps as vectors of floats.
#if defined(SPI_REFERENCE_PACKED_MAPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPI_REFERENCE_PACKED_MAPS_INL
#undef SPI_REFERENCE_PACKED_MAPS_INL
#else
#define SPI_REFERENCE_PACKED_MAPS_INL
#endif

#include <hwy/cache_control.h>

#include "base/simd-inl.hpp"
#include "reference/packed_maps.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// `at` is always a multiple of the lanes.
class MapReader {
 public:
  explicit MapReader(const PackedMaps& maps)
      : scales_(maps.scales.data()),
        first_(maps.codes.data()),
        second_(maps.second_codes.empty() ? first_ : maps.second_codes.data()),
        first_mask_((1 << maps.first_bits) - 1),
        second_mask_(maps.second_codes.empty() ? 0xFFFF ^ first_mask_ : 0xFFFF) {}

  HWY_INLINE Vec first(std::size_t at) const { return unpacked(first_, first_mask_, 0, at); }
  HWY_INLINE Vec second(std::size_t at) const { return unpacked(second_, second_mask_, 1, at); }
  HWY_INLINE Vec leveled(Vec values, std::size_t at) const { return (values - first(at)) / second(at); }

  void prefetch(std::size_t at) const { hwy::Prefetch(first_ + at); }

 private:
  HWY_INLINE Vec unpacked(const std::uint16_t* codes, int mask, int map, std::size_t at) const {
    const auto& scale = scales_[at / PackedMaps::block];
    const auto bits = hn::PromoteTo(i32, hn::LoadU(hn::Rebind<std::uint16_t, FloatTag>(), codes + at));
    return hn::MulAdd(hn::ConvertTo(f32, hn::And(bits, hn::Set(i32, mask))), all(scale.step[map]), all(scale.base[map]));
  }

  const PackedMaps::Scale* scales_;
  const std::uint16_t* first_;
  const std::uint16_t* second_;
  int first_mask_;
  int second_mask_;
};

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
