#include "lenslet/remapper.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lenslet/remapper.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

using Axes = std::array<Remapper::Axis, 2>;

/// Interpolates down the sensor's columns, for the strip and the three more that the horizontal taps need.
template <class Source>
HWY_INLINE void sample_down(const Frame& frame, const CountScale& scale, const Axes& axes, const Strip& strip,
                            float* out) {
  const auto& across = axes[0];
  const auto& down = axes[1];
  const int start = across.origin + strip.x_begin;
  const int length = strip.x_end - strip.x_begin + 3;
  const int begin = std::max(start, across.first) - start;
  const int end = std::min(start + length, across.last + 1) - start;
  const std::uint8_t* rows[5];
  for (int tap = 0; tap < 5; ++tap)
    rows[tap] =
        frame.row(std::clamp(down.origin + strip.y + tap, down.first, down.last)) + (start + begin) * Source::bytes;
  Vec weights[4];
  for (int tap = 0; tap < 4; ++tap) weights[tap] = all(down.weights[tap] * scale.gain);

  const auto step = [&](int x, int count) HWY_ATTR {
    // The sub-images are too many for the processor to foresee.
    hwy::Prefetch(rows[4] + x * Source::bytes);
    Vec sum = all(-scale.black * scale.gain);
    Vec highest = all(0);
    for (int tap = 0; tap < 4; ++tap) {
      const Vec counts = Source::load(rows[tap], x, count);
      sum = hn::MulAdd(counts, weights[tap], sum);
      highest = hn::Max(highest, counts);
    }
    store(hn::IfThenElse(hn::Ge(highest, all(scale.saturation)), unknown(), sum), out + begin + x, count);
  };
  const int inside = end - begin;
  for_vectors(inside < lanes ? inside : inside / lanes * lanes, step);
  if (inside > lanes) step(inside - lanes, lanes);
  std::fill(out, out + begin, out[begin]);
  std::fill(out + end, out + length, out[end - 1]);
}

void remap_strip(const Frame& frame, const CountScale& scale, const Axes* lenslets, const Strip& strip, float* scratch,
                 CubeSpan cube) {
  const int length = strip.x_end - strip.x_begin;
  const Rows<float> samples{scratch, padded(length) + 16};
  with_counts(frame.format.pixels, [&]<class Source>(Source) HWY_ATTR {
    for (int sample = 0; sample < std::ssize(strip.lenslets); ++sample)
      sample_down<Source>(frame, scale, lenslets[strip.lenslets[sample]], strip, samples[sample]);
  });
  for (int sample = 0; sample < std::ssize(strip.lenslets); ++sample) {
    const auto weights = lenslets[strip.lenslets[sample]][0].weights;
    float* row = samples[sample];
    for (int x = 0; x < length; x += lanes) {
      Vec sum = load(row + x) * all(weights[0]);
      for (int tap = 1; tap < 4; ++tap) sum = hn::MulAdd(load(row + x + tap), all(weights[tap]), sum);
      store(sum, row + x);
    }
  }
  for (int band = 0; band < cube.count; ++band) {
    const auto& taps = strip.taps[band];
    float* out = cube.row(band, strip.y) + strip.x_begin;
    for_vectors(length, [&](int x, int count) HWY_ATTR {
      Vec sum = taps.empty() ? unknown() : all(0);
      for (const auto& tap : taps)
        sum = hn::MulAdd(load(samples[tap.node] + x), all(static_cast<float>(tap.weight)), sum);
      stream(sum, out + x, count);
    });
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(remap_strip);

Remapper::Axis axis_for(double corner, int side, int sensor_size) {
  const double whole = std::floor(corner);
  const int first = static_cast<int>(std::ceil(corner));
  Remapper::Axis axis{static_cast<int>(whole) - 1,
                      std::clamp(first, 0, sensor_size - 1),
                      std::clamp(first + side - 1, 0, sensor_size - 1),
                      {}};
  for (const auto& [node, weight] : cubic_taps(std::array{-1.0, 0.0, 1.0, 2.0}, corner - whole))
    axis.weights[node] = static_cast<float>(weight);
  return axis;
}

}  // namespace

Remapper::Remapper(const LensletCamera& camera) : strips_(plan_strips(camera)) {
  for (const auto& [x, y] : camera.corners)
    lenslets_.push_back({axis_for(x, camera.side, camera.width), axis_for(y, camera.side, camera.height)});
}

void Remapper::remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const {
  const auto count = static_cast<int>(strips_.size());
  parallel_for(count, pieces(count, 16), [&](int begin, int end) {
    const Floats scratch(std::ssize(lenslets_) * (padded(cube.width) + 16));
    for (int strip = begin; strip < end; ++strip) {
      HWY_DYNAMIC_DISPATCH(remap_strip)(frame, scale, lenslets_.data(), strips_[strip], scratch.data(), cube);
    }
  });
}

}  // namespace spi
#endif
