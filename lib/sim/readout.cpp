#include "sim/readout.hpp"

#include <algorithm>
#include <numbers>
#include <random>

#include "sensor/counts.hpp"
#include "sim/scramble.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/readout.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

void digitize(const float* light, const float* first, const float* second, float noise, CountScale scale, int length,
              int bytes, std::uint8_t* out) {
  const Vec gain = all(1 / scale.gain);
  const Vec spread = all(noise / std::numbers::sqrt2_v<float>);
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    const Vec mean = load(light + x, count);
    const Vec variance = hn::Max(mean, all(0)) + all(0.01F);
    const Vec noisy = hn::MulAdd(load(first + x) + load(second + x),
                                 spread * variance * hn::ApproximateReciprocalSqrt(variance), mean);
    store_counts(hn::Min(hn::MulAdd(noisy, gain, all(scale.black)), all(scale.saturation)), bytes, out, x, count);
  });
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(digitize);

// Drawing 16 million normals a frame would take longer than the whole chain. So each row adds two windows, at random
// places, of a table that stays in cache.
constexpr std::uint64_t window_places = 1 << 15;

}  // namespace

Readout::Readout(const Levels& levels, double noise, std::uint32_t seed)
    : levels_(first_stated({levels, {16, 0}})),
      noise_(static_cast<float>(noise)),
      seed_(seed),
      normals_(window_places + limits::side + 16) {
  if (!levels_.saturation) levels_.saturation = (1 << *levels_.bit_depth) - 1;
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  // In pairs of opposite sign, so that the table's own mean biases no frame.
  for (std::size_t block = 0; block + 8192 <= normals_.size(); block += 8192) {
    for (std::size_t index = 0; index < 4096; ++index)
      normals_[block + 4096 + index] = -(normals_[block + index] = normal(random));
    std::shuffle(&normals_[block], &normals_[block] + 8192, random);
  }
}

void Readout::describe(Format& frames) const {
  frames.pixels = levels_.bit_depth > 8 ? Pixels::gray16_le : Pixels::gray8;
  frames.levels = levels_;
  frames.mark(&Provenance::simulated);
}

void Readout::read_row(const float* light, int y, Frame& frame) const {
  const auto bits = scramble(scramble(scramble(seed_ + 1ULL) + frame.stamp.number) + y);
  const auto first = bits % window_places;
  const auto second = (first + 1 + (bits >> 32) % (window_places - 1)) % window_places;
  const auto full = static_cast<float>((1 << *levels_.bit_depth) - 1);
  const CountScale scale{static_cast<float>(*levels_.black), 1 / full,
                         std::min(full, static_cast<float>(*levels_.saturation))};
  HWY_DYNAMIC_DISPATCH(digitize)
  (light, &normals_[first], &normals_[second], noise_, scale, frame.format.width, levels_.bit_depth > 8 ? 2 : 1,
   frame.row(y));
}

}  // namespace spi
#endif
