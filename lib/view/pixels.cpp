#include "view/pixels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "view/pixels.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

using Ints = hn::Vec<decltype(i32)>;

HWY_INLINE Ints ints(std::uint32_t value) { return hn::Set(i32, static_cast<std::int32_t>(value)); }
HWY_INLINE Ints load_colors(const Color* from, int count) {
  return load_as(i32, reinterpret_cast<const std::int32_t*>(from), count);
}

/// Stores the colours, or that for unknown where `source` is not finite.
HWY_INLINE void store_colors(Ints colors, Vec source, Color* to, int count) {
  store_as(i32, hn::IfThenElse(hn::RebindMask(i32, hn::IsFinite(source)), colors, ints(unknown_color)),
           reinterpret_cast<std::int32_t*>(to), count);
}

/// Between 0 and `most`, with NaN as 0.
HWY_INLINE Vec clamped(Vec value, float most) {
  return hn::IfThenElseZero(hn::Gt(value, all(0)), hn::Min(value, all(most)));
}

void map_row(const float* values, float low, float high, const Color* map, const float* strength, float full_strength,
             Color* out, int length) {
  const float gain = 255 / (high - low);
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    Vec value = load(values + x, count);
    Ints color = hn::GatherIndex(i32, reinterpret_cast<const std::int32_t*>(map),
                                 hn::NearestInt(clamped((value - all(low)) * all(gain), 255)));
    if (strength) {
      value = load(strength + x, count);  // unpolarized light has no angle, yet is known
      constexpr hn::Repartition<std::uint16_t, FloatTag> u16;
      const Ints level = hn::NearestInt(clamped(value * all(256 / full_strength), 256));
      const auto dim = [&](Ints bytes) HWY_ATTR {
        return hn::BitCast(i32, hn::BitCast(u16, hn::And(bytes, ints(0x00FF00FF))) *
                                    hn::BitCast(u16, hn::Or(level, hn::ShiftLeft<16>(level))));
      };
      color = hn::Or(hn::Or(hn::And(hn::ShiftRight<8>(dim(color)), ints(0x00FF00FF)),
                            hn::And(dim(hn::ShiftRight<8>(color)), ints(0xFF00))),
                     ints(0xFF000000));
    }
    store_colors(color, value, out + x, count);
  });
}

void encode_row(const std::array<const float*, 3>& rgb, float full_scale, Color* out, int length) {
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    Ints color = ints(0xFF);
    Vec sum = all(0);
    for (const float* channel : rgb) {
      sum += load(channel + x, count);
      // The sRGB curve to within a count, from roots alone.
      const Vec linear = clamped(load(channel + x, count) * all(1 / full_scale), 1);
      const Vec root = hn::Sqrt(linear);
      const Vec curve = hn::MulAdd(
          root, all(221.6F), hn::MulAdd(hn::Sqrt(root), all(70.2F), hn::MulAdd(linear, all(-18.3F), all(-18.5F))));
      color = hn::Or(
          hn::ShiftLeft<8>(color),
          hn::NearestInt(clamped(hn::IfThenElse(hn::Lt(linear, all(0.0031308F)), linear * all(3294.6F), curve), 255)));
    }
    store_colors(color, sum, out + x, count);
  });
}

struct Rgb {
  Vec r, g, b;

  explicit Rgb(Ints color)
      : r(hn::ConvertTo(f32, hn::And(hn::ShiftRight<16>(color), ints(255)))),
        g(hn::ConvertTo(f32, hn::And(hn::ShiftRight<8>(color), ints(255)))),
        b(hn::ConvertTo(f32, hn::And(color, ints(255)))) {}

  void store_sum(float red, float green, float blue, float offset, std::uint8_t* to, int count) const {
    constexpr hn::Rebind<std::uint8_t, FloatTag> u8;
    store_as(u8,
             hn::DemoteTo(u8, hn::NearestInt(hn::MulAdd(
                                  r, all(red), hn::MulAdd(g, all(green), hn::MulAdd(b, all(blue), all(offset)))))),
             to, count);
  }
};

HWY_INLINE Ints mean_color(Ints first, Ints second) {
  constexpr hn::Repartition<std::uint8_t, FloatTag> bytes;
  return hn::BitCast(i32, hn::AverageRound(hn::BitCast(bytes, first), hn::BitCast(bytes, second)));
}

// BT.709 at video levels. The width is even.
void pack_i420(const Color* upper, const Color* lower, int y, Frame& picture) {
  for (int row = 0; row < 2; ++row) {
    std::uint8_t* luma = picture.row(y + row);
    for_vectors(picture.format.width, [&](int x, int count) HWY_ATTR {
      Rgb(load_colors((row == 0 ? upper : lower) + x, count))
          .store_sum(0.18259F, 0.61423F, 0.06201F, 16, luma + x, count);
    });
  }
  for_vectors(picture.format.width / 2, [&](int x, int count) HWY_ATTR {
    const auto down = [&](std::ptrdiff_t at, int used)
                          HWY_ATTR { return mean_color(load_colors(upper + at, used), load_colors(lower + at, used)); };
    const Ints left = down(2L * x, std::min(lanes, 2 * count));
    const Ints right = 2 * count > lanes ? down(2L * x + lanes, 2 * count - lanes) : left;
    const Rgb mean(mean_color(hn::ConcatEven(i32, right, left), hn::ConcatOdd(i32, right, left)));
    mean.store_sum(-0.10064F, -0.33857F, 0.43922F, 128, picture.row(y / 2, 1) + x, count);
    mean.store_sum(0.43922F, -0.39894F, -0.04027F, 128, picture.row(y / 2, 2) + x, count);
  });
}

void pack_rgb(const Color* from, std::uint8_t* to, int width) {
  constexpr hn::CappedTag<std::uint8_t, 32> bytes;
  constexpr int step = hn::MaxLanes(bytes);
  std::ptrdiff_t x = 0;
  for (; x + step <= width; x += step) {
    std::array<hn::Vec<decltype(bytes)>, 4> bgrx;
    hn::LoadInterleaved4(bytes, reinterpret_cast<const std::uint8_t*>(from + x), bgrx[0], bgrx[1], bgrx[2], bgrx[3]);
    hn::StoreInterleaved3(bgrx[2], bgrx[1], bgrx[0], bytes, to + 3 * x);
  }
  for (x *= 3; x < 3L * width; ++x) to[x] = from[x / 3] >> (16 - x % 3 * 8);
}

void pack(const Color* upper, const Color* lower, int y, Frame& picture) {
  if (picture.format.pixels == Pixels::i420) return pack_i420(upper, lower, y, picture);
  for (int row = y; row < std::min(y + 2, picture.format.height); ++row) {
    const Color* from = row == y ? upper : lower;
    if (picture.format.pixels == Pixels::rgb) {
      pack_rgb(from, picture.row(row), picture.format.width);
    } else {
      auto* to = reinterpret_cast<float*>(picture.row(row));
      for_vectors(picture.format.width, [&](int x, int count) HWY_ATTR {
        stream(hn::BitCast(f32, load_colors(from + x, count)), to + x, count);
      });
    }
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(map_row);
HWY_EXPORT(encode_row);
HWY_EXPORT(pack);

void map_colors(const float* values, float low, float high, const ColorMap& map, const float* strength,
                float full_strength, Color* out, int length) {
  HWY_DYNAMIC_DISPATCH(map_row)(values, low, high, map.data(), strength, full_strength, out, length);
}

void encode_colors(const std::array<const float*, 3>& rgb, float full_scale, Color* out, int length) {
  HWY_DYNAMIC_DISPATCH(encode_row)(rgb, full_scale, out, length);
}

void pack_rows(const Color* upper, const Color* lower, int y, Frame& picture) {
  HWY_DYNAMIC_DISPATCH(pack)(upper, lower, y, picture);
}

}  // namespace spi
#endif
