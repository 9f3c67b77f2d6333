#include "common/outlet.hpp"

#include "base/text.hpp"
#include "common/caps.hpp"

namespace spi::gst {
namespace {

std::string advice_for(const Format& format, GstPad* pad) {
  const Ref<GstCaps> wanted(gst_pad_peer_query_caps(pad, nullptr));
  const Ref<GstCaps> same_type(gst_caps_new_empty_simple(media_type(format.media)));
  if (format.media == Media::video) return "Put \"videoconvert ! videoscale ! videorate\" after it.";
  if (!gst_caps_can_intersect(wanted.get(), same_type.get()))
    return "Put \"stokesviz ! videoconvert\" after it to make pictures, or record cubes with cubesink or gdppay.";
  return "Loosen the caps that follow it.";
}

}  // namespace

void Outlet::set_format(const Format& format) {
  if (layout_ && layout_->format == format) return;
  validate(format, "The output");
  const auto caps = caps_of(format);
  if (!gst_pad_peer_query_accept_caps(pad_, caps.get())) {
    const Ref<GstPad> peer(gst_pad_get_peer(pad_));
    if (GST_PAD_IS_FLUSHING(pad_) || (peer && GST_PAD_IS_FLUSHING(peer.get()))) throw Cancelled();
    throw Error(Fault::stream, about_.name, " gives ", media_type(format.media),
                format.media == Media::video ? cat(" ", layout_of(format.pixels).name) : "", " of ", format.width, "x",
                format.height, " at ", format.rate.frames, "/", format.rate.seconds,
                " fps, which the next element does not take. ", advice_for(format, pad_));
  }
  const Ref<GstCaps> current(gst_pad_get_current_caps(pad_));
  const bool unchanged = current && gst_caps_is_strictly_equal(current.get(), caps.get());
  if (!unchanged && !gst_pad_push_event(pad_, gst_event_new_caps(caps.get()))) throw Cancelled();
  layout_.emplace(format, caps.get());
}

void Outlet::make_pool() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
  pool_.reset(gst_buffer_pool_new());
  pooled_bytes_ = layout_->bytes;
  GstAllocationParams alignment;
  gst_allocation_params_init(&alignment);
  alignment.align = vector_bytes - 1;
  GstStructure* config = gst_buffer_pool_get_config(pool_.get());
  gst_buffer_pool_config_set_params(config, nullptr, pooled_bytes_, 0, 0);
  gst_buffer_pool_config_set_allocator(config, nullptr, &alignment);
  if (!gst_buffer_pool_set_config(pool_.get(), config) || !gst_buffer_pool_set_active(pool_.get(), TRUE))
    throw std::bad_alloc();
}

Ref<GstBuffer> Outlet::produce(const Stamp& stamp, const std::function<bool(Frame&)>& fill) {
  GstBuffer* acquired = nullptr;
  // A pool counts its bytes in 32 bits.
  if (layout_->bytes > G_MAXUINT) {
    auto memory = std::make_unique<Floats>(layout_->bytes / sizeof(float));
    float* data = memory->data();
    acquired = gst_buffer_new_wrapped_full({}, data, layout_->bytes, 0, layout_->bytes, memory.release(),
                                           [](gpointer floats) { delete static_cast<Floats*>(floats); });
  } else {
    if (pooled_bytes_ != layout_->bytes) make_pool();
    if (gst_buffer_pool_acquire_buffer(pool_.get(), &acquired, nullptr) != GST_FLOW_OK) throw std::bad_alloc();
  }
  Ref<GstBuffer> buffer(acquired);
  Mapping mapping(acquired, *layout_, GST_MAP_WRITE);
  auto& frame = mapping.frame;
  // Once for each buffer, before its pages are first touched.
  static const GQuark advised = g_quark_from_static_string("gst-spi-advised");
  if (!gst_mini_object_get_qdata(GST_MINI_OBJECT(acquired), advised)) {
    prefer_huge_pages(frame.planes[0], layout_->bytes);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(acquired), advised, this, nullptr);
  }
  frame.stamp = stamp;
  if (!fill(frame)) return nullptr;
  set_format(frame.format);

  GST_BUFFER_PTS(acquired) = frame.stamp.time.value_or(GST_CLOCK_TIME_NONE);
  GST_BUFFER_DURATION(acquired) = frame.stamp.duration.value_or(GST_CLOCK_TIME_NONE);
  GST_BUFFER_OFFSET(acquired) = frame.stamp.number;
  GST_BUFFER_OFFSET_END(acquired) = frame.stamp.number + 1;
  if (next_number_ != frame.stamp.number) GST_BUFFER_FLAG_SET(acquired, GST_BUFFER_FLAG_DISCONT);
  next_number_ = frame.stamp.number + 1;
  return buffer;
}

void Outlet::clear() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
  pool_.reset();
  pooled_bytes_ = 0;
  layout_.reset();
  next_number_.reset();
}

}  // namespace spi::gst
