#include <gst/base/gstbasesink.h>

#include "common/host.hpp"
#include "common/inlet.hpp"
#include "common/wrong_links.hpp"

namespace spi::gst {
namespace {

GstBaseSinkClass* base_sink_class() { return GST_BASE_SINK_CLASS(g_type_class_peek(GST_TYPE_BASE_SINK)); }

class SinkHost : public Host {
 public:
  SinkHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint), base_(GST_BASE_SINK(owner)), inlet_(base_->sinkpad, *this) {
    gst_base_sink_set_sync(base_, FALSE);
    gst_base_sink_set_last_sample_enabled(base_, FALSE);  // it would hold a whole cube
    GST_PAD_SET_ACCEPT_INTERSECT(base_->sinkpad);
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start([&] { element<Sink>().prepare(); }))
      return GST_STATE_CHANGE_FAILURE;
    const auto result = GST_ELEMENT_CLASS(base_sink_class())->change_state(owner_, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
      stop();
      inlet_.clear();
      refused_ = false;
    }
    return result;
  }

  gboolean query(GstQuery* query) {
    // The base class's own answer would turn away caps that only lack a frame rate.
    const bool answered = GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS
                              ? gst_pad_query_default(base_->sinkpad, GST_OBJECT(owner_), query)
                              : base_sink_class()->query(base_, query);
    if (answered) attend_to_wrong_link(*this, base_->sinkpad, query);
    return answered;
  }

  /// A refusal is reported here and ends the stream at the next buffer, so upstream adds no "not-negotiated".
  gboolean set_caps(const GstCaps* caps) {
    refused_ = guard([&] { inlet_.set_caps(caps); }) != GST_FLOW_OK;
    return TRUE;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    if (refused_) return GST_FLOW_ERROR;
    return guard([&] {
      const auto stamp = inlet_.stamp_of(buffer);
      if (!inlet_.holds_a_measurement(buffer)) return;
      const GstClockTime began = gst_util_get_timestamp();
      if (refresh_settings()) element<Sink>().prepare();
      Mapping mapping(buffer, inlet_.layout(), GST_MAP_READ);
      mapping.frame.stamp = stamp;
      element<Sink>().consume(mapping.frame);
      log_frame(stamp, began);
    });
  }

 private:
  GstBaseSink* const base_;
  Inlet inlet_;
  bool refused_ = false;
};

SinkHost& sink_host(gpointer sink) { return Host::of<SinkHost>(sink); }

void init_sink_class(GstElementClass* klass) {
  klass->change_state = [](GstElement* owner, GstStateChange change) { return sink_host(owner).change_state(change); };
  auto* base = GST_BASE_SINK_CLASS(klass);
  base->query = [](GstBaseSink* sink, GstQuery* query) { return sink_host(sink).query(query); };
  base->propose_allocation = [](GstBaseSink*, GstQuery* query) -> gboolean {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return TRUE;
  };
  base->set_caps = [](GstBaseSink* sink, GstCaps* caps) { return sink_host(sink).set_caps(caps); };
  base->render = [](GstBaseSink* sink, GstBuffer* buffer) { return sink_host(sink).render(buffer); };
}

}  // namespace

Adapter sink_adapter() {
  return {GST_TYPE_BASE_SINK, "Sink/File/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_PLAYING), init_sink_class,
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new SinkHost(owner, blueprint); }};
}

}  // namespace spi::gst
