#include "common/proportions.hpp"

#include <algorithm>
#include <cstdint>

#include "common/caps.hpp"

namespace spi::gst {
namespace {

using Size = Proportions::Size;

/// The least and the most pixels that a side can have at the other pad.
std::array<std::int64_t, 2> sides_across(std::int64_t least, std::int64_t most, Size size, bool forward) {
  if (size == Size::halved) return forward ? std::array{least / 2, most / 2} : std::array{2 * least, 2 * most + 1};
  return forward ? std::array{least, most + most % 2} : std::array{least - 1, most};
}

void scale_side(const GValue* side, Size size, bool forward, GValue* scaled) {
  const bool range = GST_VALUE_HOLDS_INT_RANGE(side);
  const auto [least, most] =
      sides_across(range ? gst_value_get_int_range_min(side) : g_value_get_int(side),
                   range ? gst_value_get_int_range_max(side) : g_value_get_int(side), size, forward);
  const auto low = static_cast<int>(std::clamp<std::int64_t>(least, 1, G_MAXINT));
  const auto high = static_cast<int>(std::clamp<std::int64_t>(most, 1, G_MAXINT));
  if (low == high) {
    g_value_set_int(g_value_init(scaled, G_TYPE_INT), low);
  } else {
    gst_value_set_int_range(g_value_init(scaled, GST_TYPE_INT_RANGE), low, high);
  }
}

/// A rate that no fraction of integers holds becomes 0/1, as in `Rate::of_groups`.
Rate scaled_rate(const GValue* value, int count, bool dividing) {
  const auto rate = from_gvalue<Rate>(value);
  if (dividing) return rate.of_groups(count);
  Rate faster{G_MAXINT, 1};
  gst_util_fraction_multiply(rate.frames, rate.seconds, count, 1, &faster.frames, &faster.seconds);
  return faster;
}

void scale_rate(const GValue* rate, int count, bool dividing, GValue* scaled) {
  const bool range = GST_VALUE_HOLDS_FRACTION_RANGE(rate);
  const auto low = scaled_rate(range ? gst_value_get_fraction_range_min(rate) : rate, count, dividing);
  const auto high = range ? scaled_rate(gst_value_get_fraction_range_max(rate), count, dividing) : low;
  if (gst_util_fraction_compare(low.frames, low.seconds, high.frames, high.seconds) < 0) {
    gst_value_set_fraction_range_full(g_value_init(scaled, GST_TYPE_FRACTION_RANGE), low.frames, low.seconds,
                                      high.frames, high.seconds);
  } else {
    to_gvalue(low, g_value_init(scaled, GST_TYPE_FRACTION));
  }
}

using Scaling = std::function<void(const GValue* value, GValue* scaled)>;

/// Gives `to` the field of `from`, with each of its alternatives scaled.
void carry(const GstStructure* from, const char* name, GstStructure* to, const Scaling& scale = {}) {
  const GValue* value = gst_structure_get_value(from, name);
  if (!value) return;
  if (!scale) return gst_structure_set_value(to, name, value);
  GValue result = G_VALUE_INIT;
  if (GST_VALUE_HOLDS_LIST(value)) {
    g_value_init(&result, GST_TYPE_LIST);
    for (guint index = 0; index < gst_value_list_get_size(value); ++index) {
      GValue item = G_VALUE_INIT;
      scale(gst_value_list_get_value(value, index), &item);
      gst_value_list_append_and_take_value(&result, &item);
    }
  } else {
    scale(value, &result);
  }
  gst_structure_take_value(to, name, &result);
}

/// The constraints that `from` puts on a stream of these media at the other pad.
GstStructure* structure_across(const GstStructure* from, Media media, const Proportions& proportions, bool forward) {
  GstStructure* to = gst_structure_new_empty(media_type(media));
  Scaling sides;
  const bool may_be_evened = forward || g_strcmp0(gst_structure_get_string(from, "format"), "I420") == 0;
  if (proportions.size == Size::halved || (proportions.size == Size::even_as_i420 && may_be_evened))
    sides = [&](const GValue* side, GValue* scaled) { scale_side(side, proportions.size, forward, scaled); };
  if (proportions.size != Size::unrelated) {
    carry(from, "width", to, sides);
    carry(from, "height", to, sides);
  }
  carry(from, "framerate", to,
        [&](const GValue* rate, GValue* scaled) { scale_rate(rate, proportions.frames_to_a_result, forward, scaled); });
  const bool cubes = media != Media::video && !gst_structure_has_name(from, media_type(Media::video));
  if (cubes) carry(from, "bands", to);
  if (cubes && gst_structure_has_name(from, media_type(media))) carry(from, "components", to);
  return to;
}

}  // namespace

Ref<GstCaps> caps_across(const About& about, const Proportions& proportions, GstPadDirection direction,
                         const GstCaps* caps) {
  const bool forward = direction == GST_PAD_SINK;
  const Port& far_port = forward ? about.output : about.input;
  // This also makes sure of each field's type.
  const Ref<GstCaps> near(gst_caps_intersect_full(
      const_cast<GstCaps*>(caps), caps_of(forward ? about.input : about.output).get(), GST_CAPS_INTERSECT_FIRST));
  // A filter with the same ports on both sides gives the media that it gets.
  const bool keeps_media = about.input.media == about.output.media;
  Ref<GstCaps> far(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(near.get()); ++index) {
    const GstStructure* from = gst_caps_get_structure(near.get(), index);
    for (const auto media : far_port.media) {
      if (keeps_media && !gst_structure_has_name(from, media_type(media))) continue;
      far.reset(gst_caps_merge_structure(far.release(), structure_across(from, media, proportions, forward)));
    }
  }
  // A window prefers its own size. Passed on, that preference would have a scaler upstream resample the sensor's
  // frames.
  if (!forward) far.reset(gst_caps_simplify(far.release()));

  return Ref<GstCaps>(gst_caps_intersect_full(far.get(), caps_of(far_port).get(), GST_CAPS_INTERSECT_FIRST));
}

}  // namespace spi::gst
