#include "sensor/packed_maps.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sensor/packed_maps.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"
#include "sensor/packed_maps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

void level(const PackedMaps& maps, float* values, int length) {
  const MapReader reader(maps);
  for_vectors(length,
              [&](int x, int count) HWY_ATTR { store(reader.leveled(load(values + x, count), x), values + x, count); });
}

bool read_and_level(const Frame& frame, int y, const CountScale& scale, const PackedMaps& maps, float* out) {
  return scale_counts(frame, y, scale, out,
                      [reader = MapReader(maps)](Vec values, int x) HWY_ATTR { return reader.leveled(values, x); });
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(level);
HWY_EXPORT(read_and_level);

PackedMaps::PackedMaps(const float* first, const float* second, int length, std::array<float, 2> tolerances) {
  std::vector<Scale> scales(ceil_div(length, block));
  const std::array maps{first, second};
  const auto known = [&](int x) { return std::isfinite(first[x] + second[x]); };
  std::array<double, 2> variances{};  // of rounding to the whole range, in tolerances
  for (int index = 0; index < std::ssize(scales); ++index) {
    for (int map = 0; map < 2; ++map) {
      float least = INFINITY;
      float most = -INFINITY;
      for (int x = index * block; x < std::min(length, (index + 1) * block); ++x) {
        least = known(x) ? std::min(least, maps[map][x]) : least;
        most = known(x) ? std::max(most, maps[map][x]) : most;
      }
      scales[index].base[map] = least <= most ? least : static_cast<float>(map);
      scales[index].step[map] = least <= most ? most - least : 0;
      variances[map] +=
          square(scales[index].step[map] / (tolerances[map] + 1e-60)) / 12 / static_cast<double>(scales.size());
    }
  }
  const auto top = [](int bits) { return std::max((1 << bits) - 1, 1); };
  const auto error = [&](int bits) {
    return variances[0] / square(1.0 * top(bits)) + variances[1] / square(1.0 * top(16 - bits));
  };
  for (first_bits = 1; first_bits < 15 && error(first_bits + 1) < error(first_bits);) ++first_bits;
  if (error(first_bits) > 1) first_bits = 16;
  const int shift = first_bits % 16;
  const std::array tops{static_cast<float>(top(first_bits)), static_cast<float>(top(16 - shift))};
  words.resize(scales.size() * block_words());
  for (int index = 0; index < std::ssize(scales); ++index) {
    auto& [base, step] = scales[index];
    std::uint16_t* start = &words[static_cast<std::size_t>(index) * block_words()];
    std::uint16_t* codes = start + scale_words;
    const float unit = 1.0F / static_cast<float>(1 << shift);
    // The low bits add up to a step to the second map, so its range starts half a step early.
    const std::array gains{step[0] > 1e-30F ? tops[0] / step[0] : 0, step[1] > 1e-30F ? tops[1] / step[1] : 0};
    step = {step[0] / tops[0], step[1] / tops[1] * unit};
    for (int x = index * block; x < std::min(length, (index + 1) * block); ++x) {
      if (!known(x)) continue;
      const auto low = static_cast<int>(std::min((first[x] - base[0]) * gains[0] + 0.5F, tops[0]));
      const float carried = shift > 0 ? static_cast<float>(low) * unit - 0.5F : 0;
      const auto high = static_cast<int>(std::clamp((second[x] - base[1]) * gains[1] - carried + 0.5F, 0.0F, tops[1]));
      codes[x % block] = low;
      codes[x % block + (shift > 0 ? 0 : block)] |= high << shift;
    }
    if (shift > 0) base[1] -= step[1] / unit / 2;
    std::memcpy(start, &scales[index], sizeof(Scale));
  }
}

void level_row(const PackedMaps& maps, float* values, int length) { HWY_DYNAMIC_DISPATCH(level)(maps, values, length); }

bool read_leveled(const Frame& frame, int y, const CountScale& scale, const PackedMaps& maps, float* out) {
  return HWY_DYNAMIC_DISPATCH(read_and_level)(frame, y, scale, maps, out);
}

}  // namespace spi
#endif
