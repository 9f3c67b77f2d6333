// Unpacks two maps as vectors of floats.
#if defined(SPI_SENSOR_PACKED_MAPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPI_SENSOR_PACKED_MAPS_INL
#undef SPI_SENSOR_PACKED_MAPS_INL
#else
#define SPI_SENSOR_PACKED_MAPS_INL
#endif

#include "numeric/simd-inl.hpp"
#include "sensor/packed_maps.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// `at` is always a multiple of the lanes.
class MapReader {
 public:
  explicit MapReader(const PackedMaps& maps)
      : words_(maps.words.data()),
        block_words_(maps.block_words()),
        second_at_(maps.first_bits == 16 ? PackedMaps::block : 0),
        first_mask_((1 << maps.first_bits) - 1) {}

  HWY_INLINE Vec first(std::size_t at) const { return scaled(hn::And(codes(at, 0), hn::Set(i32, first_mask_)), 0, at); }
  /// The first map's bits are left in: the second's were chosen with them.
  HWY_INLINE Vec second(std::size_t at) const { return scaled(codes(at, second_at_), 1, at); }
  HWY_INLINE Vec leveled(Vec values, std::size_t at) const { return hn::MulAdd(values, second(at), first(at)); }

 private:
  HWY_INLINE const std::uint16_t* block_of(std::size_t at) const {
    return words_ + at / PackedMaps::block * block_words_;
  }

  HWY_INLINE hn::Vec<decltype(i32)> codes(std::size_t at, std::size_t offset) const {
    return hn::PromoteTo(i32, hn::LoadU(hn::Rebind<std::uint16_t, FloatTag>(),
                                        block_of(at) + PackedMaps::scale_words + offset + at % PackedMaps::block));
  }

  HWY_INLINE Vec scaled(hn::Vec<decltype(i32)> bits, int map, std::size_t at) const {
    float base = 0;
    float step = 0;
    std::memcpy(&base, block_of(at) + 2 * map, sizeof(base));
    std::memcpy(&step, block_of(at) + 2 * (2 + map), sizeof(step));
    return hn::MulAdd(hn::ConvertTo(f32, bits), all(step), all(base));
  }

  const std::uint16_t* words_;
  std::size_t block_words_;
  std::size_t second_at_;
  int first_mask_;
};

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
