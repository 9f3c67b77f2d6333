#include "sensor/pixel_format.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/parallel.hpp"
#include "base/text.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sensor/pixel_format.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Unpacks groups of 8 pixels. Each pixel's two bytes are shuffled into its lane, and a multiplication stands in for a
/// shift that differs from lane to lane.
void unpack_groups(const PixelFormat& format, const std::uint8_t* from, const std::uint8_t* end, int groups,
                   std::uint16_t* to) {
  constexpr hn::Full128<std::uint8_t> u8;
  constexpr hn::Full128<std::uint16_t> u16;
  const bool dense = format.packing == Packing::dense;
  const int low_bits = dense ? format.bits : format.bits - 8;
  std::uint8_t order[16];
  std::uint16_t factors[8];
  for (std::ptrdiff_t pixel = 0; pixel < 8; ++pixel) {
    order[2 * pixel] = dense ? pixel * format.bits / 8 : pixel / 2 * 3 + 1;
    order[2 * pixel + 1] = dense ? order[2 * pixel] + 1 : pixel / 2 * 3 + pixel % 2 * 2;
    factors[pixel] = 1 << (16 - low_bits - (dense ? pixel * format.bits % 8 : pixel % 2 * 4));
  }
  const auto shuffle = hn::LoadU(u8, order);
  const auto to_top = hn::LoadU(u16, factors);
  const auto down = hn::Set(u16, 1 << low_bits);
  const auto high_bytes = hn::Set(u16, dense ? 0 : 1 << low_bits);
  const auto group_bytes = format.bytes_for(8);
  for (std::ptrdiff_t group = 0; group < groups; ++group, from += group_bytes) {
    std::uint8_t last[16];
    const bool near_end = end - from < 16;
    if (near_end) std::fill(std::copy(from, end, last), last + 16, 0);
    const auto pairs = hn::BitCast(u16, hn::TableLookupBytes(hn::LoadU(u8, near_end ? last : from), shuffle));
    hn::StoreU(hn::Or(hn::MulHigh(pairs * to_top, down), hn::ShiftRight<8>(pairs) * high_bytes), u16, to + 8 * group);
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(unpack_groups);

/// Removes `word` from `text`, wherever it stands.
bool take(std::string& text, std::string_view word) {
  const auto at = text.find(word);
  if (at != std::string::npos) text.erase(at, word.size());
  return at != std::string::npos;
}

}  // namespace

std::optional<PixelFormat> PixelFormat::named(std::string_view name) {
  auto rest = join(split(lower(name), " _"), "");
  PixelFormat format;
  format.polarized = take(rest, "polarized") || take(rest, "polarize");
  for (const std::string_view order : {"rggb", "grbg", "gbrg", "bggr"}) {
    if (take(rest, cat("bayer", order.substr(0, 2)))) format.bayer = order;
  }
  if (!take(rest, "mono") && !format.polarized && format.bayer.empty()) return std::nullopt;
  format.packing = take(rest, "packed") ? Packing::pairs : take(rest, "p") ? Packing::dense : Packing::none;
  for (const int bits : {8, 10, 12, 14, 16}) {
    format.bits = bits;
    if (rest == cat(bits) && (format.packing == Packing::none || bits == 10 || bits == 12)) return format;
  }
  return std::nullopt;
}

PixelFormat PixelFormat::require(std::string_view name) {
  if (const auto format = named(name)) return *format;
  auto rest = lower(name);
  const bool computed =
      std::ranges::any_of(std::array{"olp", "angles", "stokes", "rgb8", "rgb1", "bgr", "yuv", "ycbcr"},
                          [&](const char* word) { return take(rest, word); });
  throw Error(Fault::settings, "pixel-format ", name,
              computed ? " is a picture computed in the camera, not its raw mosaic."
                       : " is not a raw format that gst-spi knows.",
              " Use one such as Mono8, Mono12p, Mono12Packed, Mono16, BayerRG8, PolarizeMono12p or Polarized8.");
}

std::int64_t PixelFormat::bytes_for(std::int64_t pixels) const {
  const int stored = packing == Packing::dense ? bits : packing == Packing::pairs ? 12 : ceil_div(bits, 8) * 8;
  return ceil_div<std::int64_t>(pixels * stored, 8);
}

void PixelFormat::describe(Format& frames) const {
  frames.pixels = bits > 8 ? Pixels::gray16_le : Pixels::gray8;
  frames.levels.bit_depth = bits;
  frames.color = bayer;
}

void PixelFormat::unpack(std::string_view bytes, int padding, Frame& frame) const {
  const std::int64_t width = frame.format.width;
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  parallel_for(frame.format.height, 128, [&](int begin, int end) {
    std::vector<std::uint16_t> row(width + 16);
    for (int y = begin; y < end; ++y) {
      // Without padding the bits run on from row to row, so a row may start inside a group.
      const auto skipped = packing == Packing::none || padding > 0 ? 0 : y * width % 8;
      const auto* from = data + (padding > 0 ? y * (bytes_for(width) + padding) : bytes_for(y * width - skipped));
      const bool direct = skipped == 0 && width % 8 == 0;
      if (packing != Packing::none) {
        auto* to = direct ? reinterpret_cast<std::uint16_t*>(frame.row(y)) : row.data();
        HWY_DYNAMIC_DISPATCH(unpack_groups)
        (*this, from, data + bytes.size(), static_cast<int>(ceil_div<std::int64_t>(skipped + width, 8)), to);
        if (!direct) std::memcpy(frame.row(y), to + skipped, 2 * width);
      } else {
        std::memcpy(frame.row(y), from, bytes_for(width));
      }
    }
  });
}

}  // namespace spi
#endif
