// GstBaseTransform answers the caps queries, asks downstream about allocation, skips late frames and copies metas. Our
// part is what it cannot know: the output's format follows from the input's only through the element, and a frame may
// amend it.
#include <gst/base/gstbasetransform.h>

#include <deque>
#include <utility>

#include "common/attachments.hpp"
#include "common/inlet.hpp"
#include "common/latency.hpp"
#include "common/neighbors.hpp"
#include "common/outlet.hpp"
#include "common/proportions.hpp"
#include "common/wrong_links.hpp"

namespace spi::gst {
namespace {

GstBaseTransformClass* base_transform_class() {
  return GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

class FilterHost : public Host {
 public:
  FilterHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint),
        base_(GST_BASE_TRANSFORM(owner)),
        inlet_(base_->sinkpad, *this),
        outlet_(base_->srcpad, *this) {
    gst_base_transform_set_passthrough(base_, blueprint.observes);
    gst_base_transform_set_prefer_passthrough(base_, FALSE);
    gst_base_transform_set_qos_enabled(base_, TRUE);
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start()) return GST_STATE_CHANGE_FAILURE;
    // Before the pads are shut, since that waits for the frame in hand.
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) cancel();
    const auto result = GST_ELEMENT_CLASS(base_transform_class())->change_state(owner_, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
      stop();
      inlet_.clear();
      outlet_.clear();
      recent_metas_.clear();
      processing_time_.clear();
      state_ = State::unconfigured;
    }
    return result;
  }

  GstCaps* transform_caps(GstPadDirection direction, const GstCaps* caps, GstCaps* filter) {
    auto across = caps_across(about(), proportions(), direction, caps);
    return filter ? gst_caps_intersect_full(filter, across.get(), GST_CAPS_INTERSECT_FIRST) : across.release();
  }

  gboolean query(GstPadDirection direction, GstQuery* query) {
    // The base class negotiates before it answers this.
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION && direction == GST_PAD_SINK &&
        (state_ != State::configured || negotiate() != GST_FLOW_OK))
      return FALSE;
    if (!base_transform_class()->query(base_, direction, query)) return FALSE;
    attend_to_wrong_link(*this, direction == GST_PAD_SINK ? base_->sinkpad : base_->srcpad, query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC) add_latency(query);
    return TRUE;
  }

  gboolean sink_event(Ref<GstEvent> event) {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        take_caps(event.get());
        return TRUE;
      case GST_EVENT_FLUSH_START:
        cancel();
        break;
      case GST_EVENT_FLUSH_STOP:
        resume();
        recent_metas_.clear();
        log("a flush resets what was learned");
        guard([&] { element<Filter>().reset(); });
        if (state_ == State::configured) state_ = State::outdated;
        break;
      case GST_EVENT_EOS:
        if (state_ == State::configured || state_ == State::outdated) guard([&] { element<Filter>().finish(); });
        break;
      default:
        break;
    }
    return base_transform_class()->sink_event(base_, event.release());
  }

  gboolean src_event(Ref<GstEvent> event) {
    // A slow display must not cost a recording beside it, a probe's table or a group of views their frames.
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_QOS &&
        (blueprint_.observes || proportions().frames_to_a_result > 1 || forks_downstream(base_->srcpad)))
      return TRUE;
    return base_transform_class()->src_event(base_, event.release());
  }

  GstFlowReturn submit(gboolean discont, Ref<GstBuffer> input) {
    stamp_ = inlet_.stamp_of(input.get());
    const auto flow = negotiate();
    return flow == GST_FLOW_OK ? base_transform_class()->submit_input_buffer(base_, discont, input.release()) : flow;
  }

  GstFlowReturn generate(GstBuffer** output) {
    // Released on return, so that upstream has it back while downstream works.
    Ref<GstBuffer> input(std::exchange(base_->queued_buf, nullptr));
    if (!input) return GST_FLOW_OK;
    const bool measured = inlet_.holds_a_measurement(input.get());
    if (!measured && !blueprint_.observes) return skip(input.get());
    const GstClockTime began = gst_util_get_timestamp();
    const auto flow = guard([&] {
      if (blueprint_.observes) {
        if (measured) observe(input.get());
        *output = input.release();
      } else {
        *output = process(input.get()).release();
      }
    });
    if (processing_time_.add(log_frame(stamp_, began)) && live_) {
      log(cat("reports ", processing_time_.reported() / GST_MSECOND, " ms for a frame"));
      gst_element_post_message(owner_, gst_message_new_latency(GST_OBJECT(owner_)));
    }
    return flow;
  }

  /// Whether a meta stays true of the result. The base class has left out those that describe memory.
  bool keeps(const GstMeta* meta) const {
    const auto& input = inlet_.layout().format;
    const bool same_geometry = input.width == output_.width && input.height == output_.height;
    for (const char* const* tag = gst_meta_api_type_get_tags(meta->info->api); tag && *tag; ++tag) {
      const std::string_view name = *tag;
      const bool geometric = name == GST_META_TAG_VIDEO_SIZE_STR || name == GST_META_TAG_VIDEO_ORIENTATION_STR;
      if (geometric ? !same_geometry : name != GST_META_TAG_VIDEO_STR) return false;
    }
    return true;
  }

  bool takes_deferred() const { return state_ == State::configured && element<Filter>().takes_deferred(); }

  Outlet& outlet() { return outlet_; }

 private:
  enum class State { unconfigured, configured, outdated, refused };

  /// A refusal is reported here and ends the stream at the next buffer, so upstream adds no "not-negotiated".
  void take_caps(GstEvent* event) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    const auto flow = guard([&] {
      if (!inlet_.set_caps(caps) && state_ == State::configured) return log("only the notes have changed");
      refresh_settings();
      configure();
    });
    if (flow == GST_FLOW_ERROR) state_ = State::refused;
  }

  void configure() {
    state_ = State::unconfigured;
    const auto& input = inlet_.layout().format;
    output_ = element<Filter>().configure(without_notes(input));
    if (outlet_.set_format(annotated(output_))) gst_base_transform_reconfigure_src(base_);
    state_ = State::configured;
    live_ = behind_live_source();
    held_time_ = input.rate.time_of(proportions().frames_to_a_result - 1);
  }

  /// Follows new settings and downstream's new wishes, so that the base class finds the output's caps settled.
  GstFlowReturn negotiate() {
    if (state_ == State::refused) return GST_FLOW_ERROR;
    return guard([&] {
      if (refresh_settings() || state_ != State::configured) return configure();
      if (!gst_pad_needs_reconfigure(base_->srcpad)) return;
      if (!outlet_.is_welcome()) {
        log("downstream no longer takes the output");
        outlet_.forget_format();
        configure();
      } else if (outlet_.allocated() && forks_downstream(base_->srcpad)) {
        // A tee passes no pool on, and asking through it would wait for its slowest branch.
        gst_pad_check_reconfigure(base_->srcpad);
      }
    });
  }

  /// Pictures carry no notes, since a change would restart an encoder.
  Format annotated(const Format& output) const {
    return output.media == Media::video ? output : with_notes(output, inlet_.layout().format.notes);
  }

  GstFlowReturn skip(GstBuffer* input) const {
    if (GST_BUFFER_PTS_IS_VALID(input))
      gst_pad_push_event(base_->srcpad, gst_event_new_gap(GST_BUFFER_PTS(input), GST_BUFFER_DURATION(input)));
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
  }

  void observe(GstBuffer* input) {
    Mapping mapping(input, inlet_.layout(), GST_MAP_READ);
    mapping.frame.stamp = stamp_;
    element<Observer>().observe(mapping.frame);
    outlet_.set_format(annotated(output_));
  }

  Ref<GstBuffer> process(GstBuffer* input) {
    Mapping mapping(input, inlet_.layout(), GST_MAP_READ, takes_deferred());
    mapping.frame.stamp = stamp_;
    // A result has the time of its group's first frame, so it has that frame's metas and flags too.
    recent_metas_.emplace_back(gst_buffer_copy_region(input, GST_BUFFER_COPY_METADATA, 0, -1));
    while (std::ssize(recent_metas_) > proportions().frames_to_a_result) recent_metas_.pop_front();
    const auto fill = [&](Frame& frame) {
      frame.format = output_;
      if (!element<Filter>().process(mapping.frame, frame)) return false;
      output_ = frame.format;
      frame.format = annotated(output_);
      return true;
    };
    return outlet_.produce(stamp_, fill, [&](GstBuffer* output) {
      base_transform_class()->copy_metadata(base_, recent_metas_.front().get(), output);
    });
  }

  void add_latency(GstQuery* query) const {
    gboolean live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;
    gst_query_parse_latency(query, &live, &least, &most);
    const GstClockTime own = held_time_ + processing_time_.reported();
    gst_query_set_latency(query, live, least + own, GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
  }

  GstBaseTransform* const base_;
  ProcessingTime processing_time_;
  std::atomic<GstClockTime> held_time_ = 0;  // from a group's first frame to its last

  // The sink pad's stream lock guards these, and the element.
  Inlet inlet_;
  Outlet outlet_;
  State state_ = State::unconfigured;
  Format output_;  // with the element's own notes only
  Stamp stamp_;    // of the frame in hand
  std::deque<Ref<GstBuffer>> recent_metas_;
  bool live_ = false;
};

FilterHost& filter_host(gpointer filter) { return Host::of<FilterHost>(filter); }

void init_filter_class(GstElementClass* klass) {
  klass->change_state = [](GstElement* owner, GstStateChange change) {
    return filter_host(owner).change_state(change);
  };
  auto* base = GST_BASE_TRANSFORM_CLASS(klass);
  base->transform_caps = [](GstBaseTransform* filter, GstPadDirection direction, GstCaps* caps, GstCaps* wanted) {
    return filter_host(filter).transform_caps(direction, caps, wanted);
  };
  base->fixate_caps = [](GstBaseTransform* filter, GstPadDirection, GstCaps*, GstCaps* possible) {
    gst_caps_unref(possible);
    return gst_caps_ref(filter_host(filter).outlet().caps());
  };
  base->query = [](GstBaseTransform* filter, GstPadDirection direction, GstQuery* query) {
    return filter_host(filter).query(direction, query);
  };
  base->decide_allocation = [](GstBaseTransform* filter, GstQuery* query) -> gboolean {
    return filter_host(filter).outlet().decide_allocation(query);
  };
  base->propose_allocation = [](GstBaseTransform* filter, GstQuery*, GstQuery* query) -> gboolean {
    if (gst_base_transform_is_passthrough(filter))
      return base_transform_class()->propose_allocation(filter, nullptr, query);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    if (filter_host(filter).takes_deferred()) gst_query_add_allocation_meta(query, deferred_cube_api(), nullptr);
    return TRUE;
  };
  base->sink_event = [](GstBaseTransform* filter, GstEvent* event) {
    return filter_host(filter).sink_event(Ref<GstEvent>(event));
  };
  base->src_event = [](GstBaseTransform* filter, GstEvent* event) {
    return filter_host(filter).src_event(Ref<GstEvent>(event));
  };
  base->submit_input_buffer = [](GstBaseTransform* filter, gboolean discont, GstBuffer* input) {
    return filter_host(filter).submit(discont, Ref<GstBuffer>(input));
  };
  base->generate_output = [](GstBaseTransform* filter, GstBuffer** output) {
    return filter_host(filter).generate(output);
  };
  base->transform_meta = [](GstBaseTransform* filter, GstBuffer*, GstMeta* meta, GstBuffer*) -> gboolean {
    return filter_host(filter).keeps(meta);
  };
  // generate_output takes its place, but without one the base class would work in place and ask for no allocation.
  base->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_NOT_SUPPORTED; };
}

}  // namespace

Adapter filter_adapter() {
  return {GST_TYPE_BASE_TRANSFORM, "Filter/Converter/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_PLAYING),
          init_filter_class,
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new FilterHost(owner, blueprint); }};
}

}  // namespace spi::gst
