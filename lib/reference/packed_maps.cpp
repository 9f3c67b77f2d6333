#include "reference/packed_maps.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/statistics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/packed_maps.cpp"
#include <hwy/foreach_target.h>

#include "reference/packed_maps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

void level(const PackedMaps& maps, float* values, int length) {
  const MapReader reader(maps);
  for_vectors(length,
              [&](int x, int count) HWY_ATTR { store(reader.leveled(load(values + x, count), x), values + x, count); });
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(level);

PackedMaps::PackedMaps(const float* first, const float* second, int length, float tolerance)
    : scales(pieces(length, block)), codes(scales.size() * block) {
  const std::array maps{first, second};
  const auto known = [&](int x) { return std::isfinite(first[x] + second[x]); };
  std::array<double, 2> variances{};  // of rounding to the whole range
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
      variances[map] += square<double>(scales[index].step[map]) / 12 / static_cast<double>(scales.size());
    }
  }
  const auto top = [](int bits) { return std::max((1 << bits) - 1, 1); };
  const auto error = [&](int bits) {
    return variances[0] / square(1.0 * top(bits)) + variances[1] / square(1.0 * top(16 - bits));
  };
  for (first_bits = 1; first_bits < 15 && error(first_bits + 1) < error(first_bits);) ++first_bits;
  const bool wide = error(first_bits) > square<double>(tolerance);
  if (wide) {
    first_bits = 16;
    second_codes.resize(codes.size());
  }
  const std::array shifts{0, wide ? 0 : first_bits};
  for (int map = 0; map < 2; ++map) {
    const auto steps = static_cast<float>(top(map == 0 ? first_bits : 16 - shifts[1]));
    auto& target = map == 1 && wide ? second_codes : codes;
    for (int index = 0; index < std::ssize(scales); ++index) {
      const float base = scales[index].base[map];
      float& step = scales[index].step[map];
      const float gain = step > 1e-30F ? steps / step : 0;
      for (int x = index * block; x < std::min(length, (index + 1) * block); ++x) {
        const float code = known(x) ? std::min((maps[map][x] - base) * gain + 0.5F, steps) : 0;
        target[x] |= static_cast<int>(code) << shifts[map];
      }
      step /= steps * static_cast<float>(1 << shifts[map]);
    }
  }
}

void level_row(const PackedMaps& maps, float* values, int length) { HWY_DYNAMIC_DISPATCH(level)(maps, values, length); }

}  // namespace spi
#endif
