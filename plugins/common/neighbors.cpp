#include "common/neighbors.hpp"

#include <algorithm>

#include "common/host.hpp"

namespace spi::gst {
namespace {

constexpr std::string_view lossy_types[] = {"image/jpeg",   "image/x-jpc",    "image/webp",  "video/x-h263",
                                            "video/x-h264", "video/x-h265",   "video/x-vp8", "video/x-vp9",
                                            "video/x-av1",  "video/x-theora", "video/mpeg",  "video/x-prores"};

/// The pads on the other side of the element that has this one.
std::vector<Ref<GstPad>> pads_across(GstPad* pad) {
  std::vector<Ref<GstPad>> pads;
  gst_pad_forward(
      pad,
      [](GstPad* across, gpointer found) -> gboolean {
        static_cast<decltype(pads)*>(found)->emplace_back(GST_PAD(gst_object_ref(across)));
        return FALSE;
      },
      &pads);
  return pads;
}

/// The element that has this pad, if it is one of ours.
Ref<GstElement> our_element_at(GstPad* pad) {
  Ref<GstElement> element(gst_pad_get_parent_element(pad));
  if (element && !g_object_get_qdata(G_OBJECT(element.get()), Host::quark())) element.reset();
  return element;
}

std::optional<std::array<int, 2>> size_at(GstPad* pad) {
  const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
  int width = 0;
  int height = 0;
  if (!caps || !gst_structure_get(gst_caps_get_structure(caps.get(), 0), "width", G_TYPE_INT, &width, "height",
                                  G_TYPE_INT, &height, nullptr))
    return std::nullopt;
  return std::array{width, height};
}

/// Whether `holds` for this pad's peer, or for a like pad beyond it.
bool any_pad_beyond(GstPad* pad, const std::function<bool(GstPad*)>& holds) {
  constexpr int most_pads = 256;  // a pipeline may have a loop
  std::vector<Ref<GstPad>> waiting;
  waiting.emplace_back(GST_PAD(gst_object_ref(pad)));
  for (std::size_t next = 0; next < waiting.size() && next < most_pads; ++next) {
    const Ref<GstPad> peer(gst_pad_get_peer(waiting[next].get()));
    if (!peer) continue;
    if (holds(peer.get())) return true;
    std::ranges::move(pads_across(peer.get()), std::back_inserter(waiting));
  }
  return false;
}

}  // namespace

bool decoded_from_lossy(GstPad* sink_pad) {
  return any_pad_beyond(sink_pad, [](GstPad* pad) {
    const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
    return caps && std::ranges::count(lossy_types, gst_structure_get_name(gst_caps_get_structure(caps.get(), 0))) > 0;
  });
}

std::optional<std::array<int, 2>> size_before_scaling(GstPad* sink_pad) {
  std::optional<std::array<int, 2>> before;
  any_pad_beyond(sink_pad, [&](GstPad* output) {
    const Ref<GstElement> element(gst_pad_get_parent_element(output));
    const char* kind = element ? gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_KLASS) : nullptr;
    if (!kind || std::string_view(kind).find("Scaler") == std::string_view::npos) return false;
    // Its input pad has new caps only once they have passed on, so the pad that sent them is asked.
    for (const auto& input : pads_across(output)) {
      const Ref<GstPad> sender(gst_pad_get_peer(input.get()));
      if (sender && size_at(sender.get()) != size_at(output)) before = size_at(sender.get());
    }
    return before.has_value();
  });
  return before;
}

Ref<GstCaps> approaching_caps(GstPad* sink_pad) {
  Ref<GstCaps> caps;
  any_pad_beyond(sink_pad, [&](GstPad* pad) {
    caps.reset(gst_pad_get_current_caps(pad));
    return caps != nullptr;
  });
  return caps;
}

bool awaits_a_link(GstPad* pad) {
  return any_pad_beyond(pad, [](GstPad* peer) {
    return std::ranges::any_of(pads_across(peer), [](const auto& next) { return !gst_pad_is_linked(next.get()); });
  });
}

Ref<GstElement> sole_consumer(GstPad* src_pad) {
  Ref<GstElement> consumer;
  any_pad_beyond(src_pad, [&](GstPad* pad) {
    consumer = our_element_at(pad);
    return consumer || pads_across(pad).size() > 1;
  });
  return consumer;
}

bool forks_downstream(GstPad* src_pad) {
  return any_pad_beyond(src_pad, [](GstPad* pad) { return pads_across(pad).size() > 1; });
}

bool refused_downstream(GstPad* src_pad) {
  return any_pad_beyond(src_pad, [](GstPad* pad) {
    const auto element = our_element_at(pad);
    return element && Host::of(element.get()).failed();
  });
}

}  // namespace spi::gst
