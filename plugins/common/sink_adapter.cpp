#include <gst/base/gstbasesink.h>

#include "common/host.hpp"
#include "common/inlet.hpp"

namespace spi::gst {
namespace {

class SinkHost : public Host {
 public:
  SinkHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint), inlet(GST_BASE_SINK_PAD(owner), blueprint.about) {
    gst_base_sink_set_sync(GST_BASE_SINK(owner), FALSE);
    gst_base_sink_set_last_sample_enabled(GST_BASE_SINK(owner), FALSE);  // it would hold a whole cube
  }

  bool open() {
    inlet.clear();
    refused_ = false;
    return guard([&] {
             make_element();
             element<Sink>().prepare();
             return GST_FLOW_OK;
           }) == GST_FLOW_OK;
  }

  void set_caps(const GstCaps* caps) {
    refused_ = guard([&] { return inlet.set_caps(caps), GST_FLOW_OK; }) != GST_FLOW_OK;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    if (refused_) return GST_FLOW_ERROR;
    return guard([&] {
      if (refresh_settings()) element<Sink>().prepare();
      Mapping mapping(buffer, inlet.layout(), GST_MAP_READ);
      mapping.frame.stamp = inlet.stamp_of(buffer);
      element<Sink>().consume(mapping.frame);
      return GST_FLOW_OK;
    });
  }

  Inlet inlet;

 private:
  bool refused_ = false;
};

SinkHost& host(gpointer sink) { return Host::of<SinkHost>(sink); }

void init_class(GstElementClass* klass) {
  klass->change_state = [](GstElement* owner, GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !host(owner).open()) return GST_STATE_CHANGE_FAILURE;
    return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_BASE_SINK))->change_state(owner, change);
  };
  auto* base = GST_BASE_SINK_CLASS(klass);
  base->query = [](GstBaseSink* sink, GstQuery* query) -> gboolean {
    return host(sink).inlet.answer(query) ||
           GST_BASE_SINK_CLASS(g_type_class_peek(GST_TYPE_BASE_SINK))->query(sink, query);
  };
  base->set_caps = [](GstBaseSink* sink, GstCaps* caps) -> gboolean { return host(sink).set_caps(caps), TRUE; };
  base->render = [](GstBaseSink* sink, GstBuffer* buffer) { return host(sink).render(buffer); };
}

}  // namespace

Adapter sink_adapter() {
  return {GST_TYPE_BASE_SINK, "Sink/File/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_PLAYING), init_class,
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new SinkHost(owner, blueprint); }};
}

}  // namespace spi::gst
