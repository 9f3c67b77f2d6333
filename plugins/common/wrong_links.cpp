#include "common/wrong_links.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "common/caps.hpp"
#include "common/neighbors.hpp"
#include "sensor/counts.hpp"

namespace spi::gst {
namespace {

constexpr const char* often_mislinked =
    "video/x-raw; video/x-spectral; video/x-stokes; video/x-bayer; image/jpeg; image/png";

const char* missing_step(std::string_view got, Media wanted) {
  if (got == "image/jpeg") return "JPEG is lossy and gives false polarization: use the camera's raw frames.";
  if (got.starts_with("image/"))
    return "Put a decoder such as pngdec before it, or read the file with spisrc location=.";
  if (got == "video/x-bayer")
    return "Open the camera with spisrc camera-name=, which keeps a color mosaic's pattern right.";
  if (got == media_type(Media::video)) {
    return wanted == Media::spectral ? "Put remap before it, to turn sensor frames into a spectral cube."
                                     : "Put polardemosaic before it for a polarization camera, or \"remap ! "
                                       "stokesdemod\" for a lenslet camera.";
  }
  if (got == media_type(Media::spectral) && wanted == Media::stokes) return "Put stokesdemod or dipsp before it.";
  return "This stream is past that step already: take this element out.";
}

/// Set while this thread asks other pads on behalf of a query. Ours among them then only answer, and do not ask back.
thread_local bool inquiring = false;

Ref<GstCaps> inquire(GstCaps* (*query)(GstPad*, GstCaps*), GstPad* pad, GstCaps* filter = nullptr) {
  inquiring = true;
  Ref<GstCaps> caps(query(pad, filter));
  inquiring = false;
  return caps;
}

bool is_in_a_bin(GstElement* element) { return Ref<GstObject>(gst_object_get_parent(GST_OBJECT(element))) != nullptr; }

/// Whether the query may be the check before a link. Decoders link their pads while the pipeline runs.
bool is_being_linked(const Host& host, GstPad* pad) {
  if (!is_in_a_bin(host.owner())) return false;
  return !gst_pad_is_linked(pad) || ((GST_PAD_IS_SINK(pad) || !host.started()) && awaits_a_link(pad));
}

void answer_leniently(GstPad* pad, GstQuery* query, GstCaps* honest, GstCaps* filter) {
  GstCaps* all = gst_caps_merge(gst_caps_ref(honest), gst_pad_get_pad_template_caps(pad));
  Ref<GstCaps> caps(gst_caps_merge(all, gst_caps_from_string(often_mislinked)));
  if (filter) caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result(query, caps.get());
}

/// A refusal of `asked` may answer a mere probe. It ends the stream only if upstream has nothing else to give.
void explain_refusal(Host& host, GstPad* sink_pad, const GstCaps* asked) {
  if (!host.started() || host.failed()) return;
  auto offered = approaching_caps(sink_pad);
  if (!offered || (asked && !gst_caps_can_intersect(offered.get(), asked)))
    offered = inquire(gst_pad_peer_query_caps, sink_pad);
  if (gst_caps_is_empty(offered.get()) || gst_caps_is_any(offered.get())) return;
  if (!gst_caps_is_empty(inquire(gst_pad_query_caps, sink_pad, offered.get()).get())) return;
  host.catching([&] {
    const auto& about = host.about();
    check_input_caps(about, offered.get());
    const Ref<GstPad> src_pad(gst_element_get_static_pad(host.owner(), "src"));
    if (!src_pad || refused_downstream(src_pad.get())) return;
    const Media media = about.output.media.front();
    throw Error(Fault::stream, "The next element takes nothing that ", about.name, " can make of this stream. ",
                advice_on_output(media, src_pad.get()));
  });
}

}  // namespace

void attend_to_wrong_link(Host& host, GstPad* pad, GstQuery* answered) {
  if (inquiring) return;
  GstCaps* asked = nullptr;
  gboolean welcome = TRUE;
  if (GST_QUERY_TYPE(answered) == GST_QUERY_CAPS) {
    GstCaps* answer = nullptr;
    gst_query_parse_caps(answered, &asked);
    gst_query_parse_caps_result(answered, &answer);
    if (is_being_linked(host, pad)) return answer_leniently(pad, answered, answer, asked);
    welcome = !gst_caps_is_empty(answer);
  } else if (GST_QUERY_TYPE(answered) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(answered, &asked);
    gst_query_parse_accept_caps_result(answered, &welcome);
  }
  if (!welcome && GST_PAD_IS_SINK(pad)) explain_refusal(host, pad, asked);
}

void check_input_caps(const About& about, const GstCaps* offered) {
  if (gst_caps_can_intersect(offered, caps_of(about.input).get())) return;
  const Ref<GstCaps> example(gst_caps_fixate(gst_caps_copy(offered)));
  const GstStructure* structure = gst_caps_get_structure(example.get(), 0);
  const std::string_view type = gst_structure_get_name(structure);
  std::vector<std::string_view> taken;
  std::ranges::transform(about.input.media, std::back_inserter(taken), media_type);
  if (std::ranges::count(taken, type) == 0) {
    throw Error(Fault::stream, about.name, " takes ", join(taken, " or "), ", but got ", type, ". ",
                missing_step(type, about.input.media.front()));
  }
  // Each of these refuses what is wrong in its own words.
  if (type == media_type(Media::video)) {
    Format frames;
    frames.pixels = pixels_of(structure);
    const bool takes_color = std::ranges::count(about.input.pixels, Pixels::rgb) > 0;
    if (!takes_color) check_raw(frames);
  } else {
    format_of(example.get());
  }
  throw Error(Fault::stream, about.name, " cannot read ", adopt(gst_caps_to_string(example.get())),
              ". Put videoconvert before it, and download frames that lie on a device.");
}

std::string advice_on_output(Media media, GstPad* src_pad) {
  if (media == Media::video) return "Put \"videoconvert ! videoscale ! videorate\" after it.";
  const Ref<GstCaps> same_type(gst_caps_new_empty_simple(media_type(media)));
  if (gst_caps_is_empty(inquire(gst_pad_peer_query_caps, src_pad, same_type.get()).get()))
    return "Put \"stokesviz ! videoconvert\" after it to make pictures, or record cubes with cubesink or gdppay.";
  return "Loosen the caps that follow it.";
}

}  // namespace spi::gst
