// On GstElement itself: GstBaseTransform has no way to stop a long transform, and cannot change its caps on account of
// the frame in hand.
#include <atomic>

#include "common/host.hpp"
#include "common/inlet.hpp"
#include "common/outlet.hpp"

namespace spi::gst {
namespace {

GstPad* add_pad(GstElement* owner, const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(owner, name), name);
  gst_element_add_pad(owner, pad);
  return pad;
}

class FilterHost : public Host {
 public:
  FilterHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint),
        sink_(add_pad(owner, "sink")),
        src_(add_pad(owner, "src")),
        inlet_(sink_, blueprint.about),
        outlet_(src_, blueprint.about) {
    gst_pad_set_chain_function(sink_, [](GstPad*, GstObject* parent, GstBuffer* buffer) {
      return of<FilterHost>(parent).chain(Ref<GstBuffer>(buffer));
    });
    gst_pad_set_event_function(sink_, [](GstPad*, GstObject* parent, GstEvent* event) {
      return of<FilterHost>(parent).sink_event(Ref<GstEvent>(event));
    });
    gst_pad_set_query_function(sink_, ([](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
                                 return of<FilterHost>(parent).inlet_.answer(query) ||
                                        gst_pad_query_default(pad, parent, query);
                               }));
    gst_pad_set_query_function(
        src_, [](GstPad*, GstObject* parent, GstQuery* query) { return of<FilterHost>(parent).src_query(query); });
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
      resume();
      if (guard([&] { return make_element(), GST_FLOW_OK; }) != GST_FLOW_OK) return GST_STATE_CHANGE_FAILURE;
    }
    // Before the pads are shut, since that waits for the frame in hand.
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) cancel();
    const auto result = GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->change_state(owner_, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
      destroy_element();
      inlet_.clear();
      outlet_.clear();
      configured_ = false;
      refused_ = false;
    }
    return result;
  }

 private:
  void configure() {
    configured_ = false;
    outlet_.forget_format();
    const auto format = element<Filter>().configure(inlet_.layout().format);
    outlet_.set_format(format);
    configured_ = true;
    const auto period = static_cast<GstClockTime>(format.rate.time_of(1));
    if (latency_.exchange(period) != period)
      gst_element_post_message(owner_, gst_message_new_latency(GST_OBJECT(owner_)));
  }

  GstFlowReturn chain(Ref<GstBuffer> input) {
    if (refused_) return GST_FLOW_ERROR;
    Ref<GstBuffer> output;
    const auto flow = guard([&] {
      const bool relinked = gst_pad_check_reconfigure(src_) != FALSE;
      if (refresh_settings() || relinked || !configured_) configure();
      Mapping mapping(input.get(), inlet_.layout(), GST_MAP_READ);
      mapping.frame.stamp = inlet_.stamp_of(input.get());
      if (auto* observer = dynamic_cast<Observer*>(&element<Filter>())) {
        observer->observe(mapping.frame);
        output.reset(gst_buffer_ref(input.get()));
        return GST_FLOW_OK;
      }
      output = outlet_.produce(mapping.frame.stamp,
                               [&](Frame& frame) { return element<Filter>().process(mapping.frame, frame); });
      return GST_FLOW_OK;
    });
    input.reset();  // so that upstream has it back while downstream works
    return output ? gst_pad_push(src_, output.release()) : flow;
  }

  gboolean sink_event(Ref<GstEvent> event) {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        // A refusal is reported here and ends the stream at the next buffer, so upstream adds no "not-negotiated".
        refused_ = guard([&] {
                     GstCaps* caps = nullptr;
                     gst_event_parse_caps(event.get(), &caps);
                     inlet_.set_caps(caps);
                     refresh_settings();
                     gst_pad_check_reconfigure(src_);
                     configure();
                     return GST_FLOW_OK;
                   }) == GST_FLOW_ERROR;
        return TRUE;
      case GST_EVENT_FLUSH_START:
        cancel();
        break;
      case GST_EVENT_FLUSH_STOP:
        resume();
        guard([&] { return element<Filter>().reset(), GST_FLOW_OK; });
        break;
      case GST_EVENT_EOS:
        if (configured_) guard([&] { return element<Filter>().finish(), GST_FLOW_OK; });
        break;
      default:
        break;
    }
    return gst_pad_event_default(sink_, GST_OBJECT(owner_), event.release());
  }

  gboolean src_query(GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
      answer_caps(src_, query);
      return TRUE;
    }
    if (!gst_pad_query_default(src_, GST_OBJECT(owner_), query)) return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      // An element that keeps up takes at most one frame's time; without it, video sinks would drop frames as late.
      gboolean live = FALSE;
      GstClockTime least = 0;
      GstClockTime most = 0;
      gst_query_parse_latency(query, &live, &least, &most);
      const GstClockTime own = latency_;
      gst_query_set_latency(query, live, least + own, GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
    }
    return TRUE;
  }

  GstPad* const sink_;
  GstPad* const src_;
  std::atomic<GstClockTime> latency_ = 0;

  // The sink pad's stream lock guards these, and the element.
  Inlet inlet_;
  Outlet outlet_;
  bool configured_ = false;
  bool refused_ = false;
};

}  // namespace

Adapter filter_adapter() {
  return {GST_TYPE_ELEMENT, "Filter/Converter/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_PLAYING),
          [](GstElementClass* klass) {
            klass->change_state = [](GstElement* owner, GstStateChange change) {
              return Host::of<FilterHost>(owner).change_state(change);
            };
          },
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new FilterHost(owner, blueprint); }};
}

}  // namespace spi::gst
