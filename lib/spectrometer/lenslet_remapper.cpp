#include "spectrometer/lenslet_remapper.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectrometer/lenslet_remapper.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"
#include "sensor/packed_maps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

using Axes = std::array<LensletRemapper::Axis, 2>;

/// Interpolates down the sensor's columns, for the strip and the three more that the horizontal taps need.
template <class Source>
HWY_INLINE void sample_down(Rows<const std::uint8_t> sensor, const CountScale& scale, const Axes& axes,
                            const Strip& strip, float* out) {
  const auto& across = axes[0];
  const auto& down = axes[1];
  const int start = across.origin + strip.x_begin;
  const int length = strip.x_end - strip.x_begin + 3;
  const int begin = std::max(start, across.first) - start;
  const int end = std::min(start + length, across.last + 1) - start;
  const std::uint8_t* rows[5];
  for (int tap = 0; tap < 5; ++tap) rows[tap] = sensor[down.pixel(strip.y + tap)] + (start + begin) * Source::bytes;
  Vec weights[4];
  for (int tap = 0; tap < 4; ++tap) weights[tap] = all(down.weights[tap] * scale.gain);
  const Vec black = all(-scale.black * scale.gain);
  const Vec saturation = all(scale.saturation);
  const auto step = [&](int x, int count) HWY_ATTR {
    // The sub-images are too many for the processor to foresee.
    hwy::Prefetch(rows[4] + x * Source::bytes);
    Vec sum = black;
    Vec highest = all(0);
    for (int tap = 0; tap < 4; ++tap) {
      const Vec counts = Source::load(rows[tap], x, count);
      sum = hn::MulAdd(counts, weights[tap], sum);
      highest = hn::Max(highest, counts);
    }
    store(hn::IfThenElse(hn::Ge(highest, saturation), unknown(), sum), out + begin + x, count);
  };
  const int inside = end - begin;
  for_vectors(inside < lanes ? inside : inside / lanes * lanes, step);
  if (inside > lanes) step(inside - lanes, lanes);
  std::fill(out, out + begin, out[begin]);
  std::fill(out + end, out + padded(length - 3) + 3, out[end - 1]);
}

/// Each lenslet's view of a strip. `finish(vector, index)` has the last word on each vector of them.
template <class Source, class Finish>
HWY_INLINE void take_samples(Rows<const std::uint8_t> sensor, const CountScale& scale, const Axes* lenslets,
                             const Strip& strip, const Defects& bridged, Rows<float> samples, const Finish& finish) {
  const int length = strip.x_end - strip.x_begin;
  const int count = static_cast<int>(strip.lenslets.size());
  // One sample behind, since loads that straddle fresh stores are slow.
  for (int sample = 0; sample <= count; ++sample) {
    if (sample < count) {
      sample_down<Source>(sensor, scale, lenslets[strip.lenslets[sample]], strip, samples[sample]);
      if (!bridged.of(sample).empty()) bridged.bridge(sample, 1, samples[sample], length + 3);
    }
    if (sample == 0) continue;
    const auto weights = lenslets[strip.lenslets[sample - 1]][0].weights;
    float* row = samples[sample - 1];
    const std::size_t first = static_cast<std::size_t>(sample - 1) * padded(length);
    for (int x = 0; x < length; x += lanes) {
      Vec sum = load(row + x) * all(weights[0]);
      for (int tap = 1; tap < 4; ++tap) sum = hn::MulAdd(load(row + x + tap), all(weights[tap]), sum);
      store(finish(sum, first + x), row + x);
    }
  }
}

struct Floating {
  static constexpr std::ptrdiff_t bytes = sizeof(float);
  static HWY_INLINE Vec load(const std::uint8_t* row, int x, int count) {
    return load_as(f32, reinterpret_cast<const float*>(row) + x, count);
  }
};

void sample_reference(CubeView frame, const Axes* lenslets, const Strip& strip, const Defects& bridged,
                      Rows<float> samples) {
  take_samples<Floating>({reinterpret_cast<const std::uint8_t*>(frame.data), frame.width * Floating::bytes},
                         {0, 1, INFINITY}, lenslets, strip, bridged, samples,
                         [](Vec values, std::size_t) HWY_ATTR { return values; });
}

void sample_frame(const Frame& frame, const CountScale& scale, const Axes* lenslets, const Strip& strip,
                  const LensletRemapper::StripReferences* references, Rows<float> samples) {
  const Rows<const std::uint8_t> sensor{frame.planes[0], frame.strides[0]};
  with_counts(frame.format.pixels, [&]<class Source>(Source) HWY_ATTR {
    if (!references) {
      return take_samples<Source>(sensor, scale, lenslets, strip, Defects(), samples,
                                  [](Vec values, std::size_t) HWY_ATTR { return values; });
    }
    const MapReader maps(references->maps);
    take_samples<Source>(sensor, scale, lenslets, strip, references->bridged, samples,
                         [maps](Vec values, std::size_t at) HWY_ATTR { return maps.leveled(values, at); });
  });
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(sample_reference);
HWY_EXPORT(sample_frame);

LensletRemapper::Axis axis_for(double corner, int side, int sensor_size) {
  const double whole = std::floor(corner);
  const int first = static_cast<int>(std::ceil(corner));
  return {static_cast<int>(whole) - 1, std::clamp(first, 0, sensor_size - 1),
          std::clamp(first + side - 1, 0, sensor_size - 1), cubic_weights(corner - whole)};
}

int room_for(int length) { return padded(length) + 16; }

}  // namespace

LensletRemapper::LensletRemapper(const LensletCamera& camera, const References* references)
    : strips_(plan_strips(camera)) {
  for (const auto& [x, y] : camera.corners)
    lenslets_.push_back({axis_for(x, camera.side, camera.width), axis_for(y, camera.side, camera.height)});
  if (!references) return;
  references_.resize(strips_.size());
  parallel_each(static_cast<int>(strips_.size()),
                [&](int strip) { references_[strip] = references_for(strips_[strip], *references); });
}

LensletRemapper::StripReferences LensletRemapper::references_for(const Strip& strip,
                                                                 const References& references) const {
  const int length = strip.x_end - strip.x_begin;
  const int count = static_cast<int>(strip.lenslets.size());
  StripReferences result{{}, Defects(count), Defects(count)};
  std::vector<float> shares(length + 3);  // of each column, that defects have in it; a trace where they have no weight
  for (int sample = 0; sample < count; ++sample) {
    const auto& [across, down] = lenslets_[strip.lenslets[sample]];
    std::ranges::fill(shares, 0);
    for (int tap = 0; tap < 4; ++tap) {
      const float* row = references.white.row(0, down.pixel(strip.y + tap));
      for (int x = 0; x < length + 3; ++x)
        shares[x] += std::isnan(row[across.pixel(strip.x_begin + x)]) ? std::abs(down.weights[tap]) + 1e-6F : 0;
    }
    if (std::ranges::max(shares) == 0) continue;
    for (int x = 0; x < length + 3; ++x) {
      if (shares[x] > 0) result.bridged.add(sample, x);
      float drawn = 0;
      for (int tap = 0; tap < 4 && x < length; ++tap) drawn += std::abs(across.weights[tap]) * shares[x + tap];
      if (drawn > 0.3F) result.unknown.add(sample, x);
    }
  }
  const Cube samples(1, count, room_for(length));
  const Cube maps(2, count, padded(length));
  std::fill_n(maps.data, maps.size(), not_a_number);
  for (int map = 0; map < 2; ++map) {
    HWY_DYNAMIC_DISPATCH(sample_reference)
    (map == 0 ? references.dark : references.white, lenslets_.data(), strip, result.bridged,
     {samples.data, samples.width});
    for (int sample = 0; sample < count; ++sample) {
      std::copy_n(samples.row(0, sample), length, maps.row(map, sample));
      result.unknown.mark(sample, maps.row(map, sample));
    }
  }
  result.maps = references.pack(maps.plane(0), maps.plane(1), static_cast<int>(maps.area()));
  return result;
}

void LensletRemapper::remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const {
  const auto count = static_cast<int>(strips_.size());
  parallel_for(count, grain_for(count), [&](int begin, int end) {
    const Cube scratch(1, static_cast<int>(lenslets_.size()), room_for(cube.width));
    const Rows<float> samples{scratch.data, scratch.width};
    for (int index = begin; index < end; ++index) {
      const auto& strip = strips_[index];
      const auto* references = references_.empty() ? nullptr : &references_[index];
      HWY_DYNAMIC_DISPATCH(sample_frame)(frame, scale, lenslets_.data(), strip, references, samples);
      for (int sample = 0; references && sample < std::ssize(strip.lenslets); ++sample)
        references->unknown.mark(sample, samples[sample]);
      weigh_rows(strip.taps, {samples.data, samples.stride}, {cube.row(0, strip.y) + strip.x_begin, cube.area()},
                 strip.x_end - strip.x_begin,
                 references && index + 1 < end ? references_[index + 1].maps.upcoming() : Upcoming());
    }
  });
}

}  // namespace spi
#endif
