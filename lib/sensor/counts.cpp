#include "sensor/counts.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/error.hpp"
#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sensor/counts.cpp"
#include <hwy/foreach_target.h>

#include "sensor/counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// Calls `visit(counts)` for the vectors of some rows, with 0 in place of alpha and padding.
template <class Visit>
HWY_INLINE void for_counts(const Frame& frame, int begin, int end, const Visit& visit) {
  const auto& layout = layout_of(frame.format.pixels);
  float used[lanes];
  for (int lane = 0; lane < lanes; ++lane)
    used[lane] = layout.samples < 4 || std::ranges::count(layout.rgb, lane % 4) > 0 ? 1 : 0;
  const Vec mask = load(used);
  with_counts(layout.pixels, [&](auto counts) HWY_ATTR {
    for (int y = begin; y < end; ++y) {
      for_vectors(frame.format.width * layout.samples,
                  [&](int x, int count) HWY_ATTR { visit(mask * counts.load(frame.row(y), x, count)); });
    }
  });
}

bool scale_row(const Frame& frame, int y, const CountScale& scale, float* out) {
  return scale_counts(frame, y, scale, out, [](Vec values, int) HWY_ATTR { return values; });
}

float highest_count(const Frame& frame, int begin, int end) {
  auto highest = hn::Zero(i32);  // floats of one sign order as integers do, and an integer maximum is quicker
  for_counts(frame, begin, end, [&](Vec counts) HWY_ATTR { highest = hn::Max(highest, hn::BitCast(i32, counts)); });
  return hn::GetLane(hn::BitCast(f32, hn::MaxOfLanes(i32, highest)));
}

std::int64_t plateau_excess(const Frame& frame, int begin, int end, float level, float step) {
  std::int64_t excess = 0;
  for_counts(frame, begin, end, [&](Vec counts) HWY_ATTR {
    excess += static_cast<std::int64_t>(hn::CountTrue(f32, counts == all(level)) -
                                        2 * hn::CountTrue(f32, counts == all(level - step)));
  });
  return excess;
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(scale_row);
HWY_EXPORT(highest_count);
HWY_EXPORT(plateau_excess);

constexpr int rows_at_once = 64;

struct Ceiling {
  float level;
  float step;  // between the counts that occur
};

// 8, 10, 12 and 14 bits in the low and in the high bits of 16. Some 12-bit sensors stop one short.
constexpr Ceiling customary_ceilings[] = {{255, 1},     {1023, 1},   {4094, 1},   {4095, 1},   {16383, 1},
                                          {65280, 256}, {65472, 64}, {65504, 16}, {65520, 16}, {65532, 4}};

float highest_in(const Frame& frame) {
  std::vector<float> highest(ceil_div(frame.format.height, rows_at_once));
  parallel_for(frame.format.height, rows_at_once, [&](int begin, int end) {
    highest[begin / rows_at_once] = HWY_DYNAMIC_DISPATCH(highest_count)(frame, begin, end);
  });
  return std::ranges::max(highest);
}

bool has_plateau(const Frame& frame, Ceiling ceiling, bool at_top) {
  std::atomic_int64_t excess = 0;
  parallel_for(frame.format.height, rows_at_once, [&](int begin, int end) {
    excess += HWY_DYNAMIC_DISPATCH(plateau_excess)(frame, begin, end, ceiling.level, ceiling.step);
  });
  return excess > (at_top ? 0 : 8);
}

}  // namespace

bool read_counts(const Frame& frame, int y, const CountScale& scale, float* out) {
  return HWY_DYNAMIC_DISPATCH(scale_row)(frame, y, scale, out);
}

void read_sound_counts(const Frame& frame, int y, const CountScale& scale, float* out) {
  if (!read_counts(frame, y, scale, out)) return;
  std::replace_if(
      out, out + std::ptrdiff_t{frame.format.width} * layout_of(frame.format.pixels).samples,
      [limit = scale.clipped_from()](float value) { return value >= limit; }, not_a_number);
}

Levels first_stated(std::initializer_list<Levels> sources) {
  Levels levels;
  for (const auto& source : sources) {
    if (!levels.bit_depth) levels.bit_depth = source.bit_depth;
    if (!levels.black) levels.black = source.black;
    if (!levels.saturation) levels.saturation = source.saturation;
  }
  return levels;
}

std::string describe(const Levels& levels) {
  const auto stated = [](const auto& level) { return level ? cat(*level) : "not stated"; };
  return cat("bit depth ", stated(levels.bit_depth), ", black level ", stated(levels.black), ", saturation level ",
             stated(levels.saturation));
}

CountScale scale_of(const Frame& frame, const Levels& levels) {
  const int container = 8 * layout_of(frame.format.pixels).sample_bytes;
  const int depth = levels.bit_depth.value_or(container);
  if (depth > container) {
    throw Error(Fault::stream, "The frames have ", container, " bits, but the bit depth is given as ", depth,
                ". Keep them at 16 bits all the way, or set bit-depth=", container, ".");
  }
  const auto full = static_cast<float>((1 << depth) - 1);
  CountScale scale{static_cast<float>(levels.black.value_or(0)), 1 / full,
                   static_cast<float>(levels.saturation.value_or(full))};
  if (scale.black >= scale.saturation) {
    throw Error(Fault::settings, "black-level ", scale.black, " is not below saturation-level ", scale.saturation,
                ". Both are in the sensor's counts.");
  }
  if (depth == container && (container == 8 || levels.saturation)) return scale;

  const float highest = highest_in(frame);
  if (highest > full) {
    throw Error(Fault::stream, "The frame has counts up to ", highest, ", more than a bit depth of ", depth,
                " can hold. If its bits stand at the top of ", container, ", set bit-depth=", container, ".");
  }
  for (const auto ceiling : customary_ceilings) {
    const bool near_top = highest == ceiling.level || highest == ceiling.level + ceiling.step;
    if (!levels.saturation && ceiling.level < scale.saturation && near_top &&
        has_plateau(frame, ceiling, highest == ceiling.level))
      scale.saturation = ceiling.level;
  }
  return scale;
}

void check_raw(const Format& frames, bool color_allowed) {
  if (frames.provenance.lossy) {
    throw Error(Fault::stream,
                "These frames went through lossy compression (JPEG or video), which mixes neighbouring pixels and "
                "gives false polarization. Use the camera's raw frames, as PNG, TIFF or PGM.");
  }
  const auto& layout = layout_of(frames.pixels);
  if (frames.pixels == Pixels::i420 || (layout.samples > 1 && !color_allowed)) {
    throw Error(Fault::stream, "These are ", layout.name,
                " color pictures, not raw sensor frames (GRAY8 or GRAY16). Save the camera's raw frames. If these are "
                "gray frames stored as RGB, put \"videoconvert ! video/x-raw,format=GRAY",
                8 * layout.sample_bytes, layout.sample_bytes > 1 ? "_LE" : "", "\" before this element.");
  }
}

void check_unscaled(const Format& frames, std::string_view way_out) {
  if (frames.sensor_size && *frames.sensor_size != std::array{frames.width, frames.height}) {
    throw Error(Fault::stream, "The frames were cropped or scaled from ", (*frames.sensor_size)[0], "x",
                (*frames.sensor_size)[1], " to ", frames.width, "x", frames.height, ", so their geometry is unknown. ",
                way_out);
  }
}

}  // namespace spi
#endif
