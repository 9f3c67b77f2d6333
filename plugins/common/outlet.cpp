#include "common/outlet.hpp"

#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "common/attachments.hpp"
#include "common/caps.hpp"
#include "common/neighbors.hpp"
#include "common/wrong_links.hpp"

namespace spi::gst {
namespace {

auto shape_of(const Format& format) {
  return std::tuple(format.media, format.pixels, format.width, format.height, format.bands, format.components);
}

bool is_flushing(GstPad* pad) {
  GST_OBJECT_LOCK(pad);
  const bool flushing = GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return flushing;
}

}  // namespace

bool Outlet::set_format(const Format& format) {
  if (layout_ && layout_->format == format) return false;
  validate(format, "The output");
  const auto before = std::exchange(layout_, std::nullopt);
  caps_ = caps_of(format);
  GST_CAT_INFO_OBJECT(host_.category(), host_.owner(), "output: %" GST_PTR_FORMAT, caps_.get());
  // Sent before any question, so that an element of ours that turns them away knows that they were meant.
  const Ref<GstCaps> current(gst_pad_get_current_caps(pad_));
  const bool sent = (current && gst_caps_is_strictly_equal(current.get(), caps_.get())) ||
                    gst_pad_push_event(pad_, gst_event_new_caps(caps_.get()));
  const bool only_notes = before && without_notes(before->format) == without_notes(format);
  if (!sent || !(only_notes || is_welcome())) refuse(format);
  layout_.emplace(format, caps_.get());
  const bool reshaped = !before || shape_of(before->format) != shape_of(format);
  if (reshaped) allocated_ = false;
  return reshaped;
}

bool Outlet::is_welcome() const {
  // The first answer is the peer's own, and the second that of all that follows it.
  return caps_ && gst_pad_peer_query_accept_caps(pad_, caps_.get()) &&
         !gst_caps_is_empty(Ref<GstCaps>(gst_pad_peer_query_caps(pad_, caps_.get())).get());
}

void Outlet::refuse(const Format& format) const {
  const Ref<GstPad> peer(gst_pad_get_peer(pad_));
  if (is_flushing(pad_) || (peer && is_flushing(peer.get()))) throw Cancelled();
  if (refused_downstream(pad_)) throw AlreadyReported();
  throw Error(Fault::stream, host_.about().name, " gives ", media_type(format.media),
              format.media == Media::video ? cat(" ", layout_of(format.pixels).name) : "", " of ", format.width, "x",
              format.height, " at ", format.rate.frames, "/", format.rate.seconds,
              " fps, which the next element does not take. ", advice_on_output(format.media, pad_));
}

bool Outlet::decide_allocation(GstQuery* query) {
  may_defer_ = gst_query_find_allocation_meta(query, deferred_cube_api(), nullptr);
  // A source is also asked before its first frame tells the format.
  allocated_ = layout_ && host_.catching([&] { host_.log(pool_.decide(query, *layout_)); }) == GST_FLOW_OK;
  // The base class would shut a pool of its own at the next negotiation.
  while (gst_query_get_n_allocation_pools(query) > 0) gst_query_remove_nth_allocation_pool(query, 0);
  return allocated_ || !layout_;
}

Ref<GstBuffer> Outlet::produce(const Stamp& stamp, const std::function<bool(Frame&)>& fill,
                               const std::function<void(GstBuffer*)>& prepare) {
  auto buffer = pool_.acquire(*layout_);
  Stamp filled;
  SharedErrorBars errors;
  std::shared_ptr<const DeferredCube> deferred;
  {
    Mapping mapping(buffer.get(), *layout_, GST_MAP_WRITE);
    mapping.frame.stamp = stamp;
    mapping.frame.may_defer = may_defer_;
    if (!fill(mapping.frame)) return nullptr;
    set_format(mapping.frame.format);
    filled = mapping.frame.stamp;
    errors = mapping.frame.errors;
    deferred = mapping.frame.deferred;
  }
  if (deferred) buffer = deferred_buffer(std::move(deferred), std::move(buffer), layout_->format);
  attach_error_bars(buffer.get(), std::move(errors));
  if (prepare) prepare(buffer.get());
  GST_BUFFER_PTS(buffer.get()) = filled.time.value_or(GST_CLOCK_TIME_NONE);
  GST_BUFFER_DTS(buffer.get()) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION(buffer.get()) = filled.duration.value_or(GST_CLOCK_TIME_NONE);
  GST_BUFFER_OFFSET(buffer.get()) = filled.number;
  GST_BUFFER_OFFSET_END(buffer.get()) = filled.number + 1;
  if (next_number_ != filled.number) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  next_number_ = filled.number + 1;
  return buffer;
}

void Outlet::clear() {
  pool_.clear();
  layout_.reset();
  caps_.reset();
  next_number_.reset();
}

}  // namespace spi::gst
