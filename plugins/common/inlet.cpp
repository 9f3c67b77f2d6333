#include "common/inlet.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "common/caps.hpp"

namespace spi::gst {
namespace {

constexpr std::string_view lossy_types[] = {"image/jpeg",   "image/x-jpc",    "image/webp",  "video/x-h263",
                                            "video/x-h264", "video/x-h265",   "video/x-vp8", "video/x-vp9",
                                            "video/x-av1",  "video/x-theora", "video/mpeg",  "video/x-prores"};

/// Whether a lossy codec stands anywhere upstream. A decoder's output does not say so itself.
bool decoded_from_lossy(GstPad* sink_pad) {
  Ref<GstPad> pad(GST_PAD(gst_object_ref(sink_pad)));
  for (int hops = 0; hops < 256; ++hops) {
    const Ref<GstPad> peer(gst_pad_get_peer(pad.get()));
    if (!peer) return false;
    const Ref<GstCaps> caps(gst_pad_get_current_caps(peer.get()));
    if (caps && std::ranges::count(lossy_types, gst_structure_get_name(gst_caps_get_structure(caps.get(), 0))) > 0)
      return true;
    GstIterator* links = gst_pad_iterate_internal_links(peer.get());
    if (!links) return false;
    GValue link = G_VALUE_INIT;
    const bool found = gst_iterator_next(links, &link) == GST_ITERATOR_OK;
    if (found) pad.reset(GST_PAD(g_value_dup_object(&link)));
    g_value_unset(&link);
    gst_iterator_free(links);
    if (!found) return false;
  }
  return false;
}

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

}  // namespace

void answer_caps(GstPad* pad, GstQuery* query) {
  Ref<GstCaps> caps(gst_pad_get_pad_template_caps(pad));
  thread_local bool asking = false;  // the peer may be ours too, and would ask back
  bool lenient = !gst_pad_is_linked(pad);
  if (!lenient && !asking) {
    asking = true;
    lenient = gst_caps_is_empty(Ref<GstCaps>(gst_pad_peer_query_caps(pad, caps.get())).get()) != FALSE;
    asking = false;
  }
  if (lenient)
    caps.reset(gst_caps_merge(
        caps.release(),
        gst_caps_from_string("video/x-raw; video/x-spectral; video/x-stokes; video/x-bayer; image/jpeg; image/png")));
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  if (filter) caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result(query, caps.get());
}

bool Inlet::answer(GstQuery* query) const {
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      answer_caps(pad_, query);
      return true;
    case GST_QUERY_ACCEPT_CAPS:
      gst_query_set_accept_caps_result(query, TRUE);
      return true;
    case GST_QUERY_ALLOCATION:
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
      return true;
    default:
      return false;
  }
}

void Inlet::set_caps(const GstCaps* caps) {
  layout_.reset();
  const std::string_view type = gst_structure_get_name(gst_caps_get_structure(caps, 0));
  std::vector<std::string_view> taken;
  std::ranges::transform(about_.input.media, std::back_inserter(taken), media_type);
  if (std::ranges::count(taken, type) == 0) {
    throw Error(Fault::stream, about_.name, " takes ", join(taken, " or "), ", but got ", type, ". ",
                missing_step(type, about_.input.media.front()));
  }
  auto format = format_of(caps);
  if (format.media == Media::video && decoded_from_lossy(pad_)) format.set_note(notes::lossy);
  layout_.emplace(std::move(format), caps);
}

void Inlet::clear() {
  layout_.reset();
  count_ = 0;
}

const Layout& Inlet::layout() const {
  if (!layout_)
    throw Error(Fault::stream, about_.name,
                " got data without caps. Read files with spisrc or cubesrc, or put a decoder or gdpdepay before it.");
  return *layout_;
}

Stamp Inlet::stamp_of(GstBuffer* buffer) {
  Stamp stamp{count_};
  if (GST_BUFFER_OFFSET_IS_VALID(buffer)) {
    const auto offset = GST_BUFFER_OFFSET(buffer);
    // Parsers and file sources count bytes there instead of frames.
    const bool in_bytes = GST_BUFFER_OFFSET_END(buffer) != offset + 1 && offset >= gst_buffer_get_size(buffer);
    if (!in_bytes) stamp.number = static_cast<std::int64_t>(offset);
  }
  count_ = stamp.number + 1;
  if (GST_BUFFER_PTS_IS_VALID(buffer)) stamp.time = GST_BUFFER_PTS(buffer);
  if (GST_BUFFER_DURATION_IS_VALID(buffer)) stamp.duration = GST_BUFFER_DURATION(buffer);
  return stamp;
}

}  // namespace spi::gst
