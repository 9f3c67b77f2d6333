#include <gst/base/gstpushsrc.h>

#include <atomic>
#include <utility>

#include "common/host.hpp"
#include "common/outlet.hpp"
#include "common/wrong_links.hpp"

namespace spi::gst {
namespace {

GstBaseSrcClass* base_source_class() { return GST_BASE_SRC_CLASS(g_type_class_peek(GST_TYPE_PUSH_SRC)); }

class SourceHost : public Host {
 public:
  SourceHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint), base_(GST_BASE_SRC(owner)), outlet_(base_->srcpad, *this) {
    gst_base_src_set_format(base_, GST_FORMAT_TIME);
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    const bool opening = change == GST_STATE_CHANGE_READY_TO_PAUSED;
    // Before the base class changes state, since it must know by then whether the source is live.
    if (opening && !start([&] { open(); })) return GST_STATE_CHANGE_FAILURE;
    const auto result = GST_ELEMENT_CLASS(base_source_class())->change_state(owner_, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY || (opening && result == GST_STATE_CHANGE_FAILURE)) {
      frames_.reset();
      stop();
      outlet_.clear();
    }
    return result;
  }

  /// The base class has left the position as it was, unless the seek names a start.
  bool seek(GstSegment* segment) {
    if (segment->rate < 0) return false;
    if (const auto first = static_cast<guint64>(timeline_.start); segment->start < first) {
      segment->start = segment->time = first;
      segment->position = std::max(segment->position, first);
      segment->offset = segment->position - first;
    }
    if (timeline_.end) segment->duration = *timeline_.end;
    const auto position = static_cast<std::int64_t>(segment->position);
    // A recording's own times may stray from its rate, so that seeking by them would repeat or skip a frame.
    if (std::exchange(position_, position) == position) return true;
    log(cat("seeks to ", position, " ns"));
    return guard([&] { frames_->seek(position); }) == GST_FLOW_OK;
  }

  GstFlowReturn create(GstBuffer** buffer) {
    const auto flow = guard([&] {
      position_.reset();
      const auto next = frames_->next(job());
      if (!next) return;
      const GstClockTime began = gst_util_get_timestamp();
      period_ = next->stamp.duration.value_or(0);
      if (outlet_.set_format(next->format)) gst_base_src_negotiate(base_);
      const auto fill = [&](Frame& frame) {
        next->fill(frame);
        return true;
      };
      *buffer = outlet_.produce(next->stamp, fill).release();
      if (next->stamp.time) position_ = *next->stamp.time + next->stamp.duration.value_or(0);
      log_frame(next->stamp, began);
    });
    return flow == GST_FLOW_OK && !*buffer ? GST_FLOW_EOS : flow;
  }

  /// Each frame brings its own format, so once there is one, nothing else is on offer.
  GstCaps* possible_caps(GstCaps* filter) const {
    Ref<GstCaps> caps(gst_pad_get_current_caps(base_->srcpad));
    if (!caps) caps.reset(gst_pad_get_pad_template_caps(base_->srcpad));
    return filter ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST) : caps.release();
  }

  bool query(GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && gst_base_src_is_live(base_)) {
      const GstClockTime period = period_;
      const auto held = timeline_.buffered_frames;
      gst_query_set_latency(query, TRUE, period, held && period > 0 ? *held * period : GST_CLOCK_TIME_NONE);
      return true;
    }
    if (!base_source_class()->query(base_, query)) return false;
    attend_to_wrong_link(*this, base_->srcpad, query);
    return true;
  }

  const Timeline& timeline() const { return timeline_; }
  Outlet& outlet() { return outlet_; }

 private:
  void open() {
    frames_ = element<Source>().open();
    timeline_ = frames_->timeline();
    position_.reset();
    gst_base_src_set_live(base_, timeline_.live);
  }

  GstBaseSrc* const base_;
  Outlet outlet_;
  std::unique_ptr<FrameSource> frames_;
  Timeline timeline_;
  std::optional<std::int64_t> position_;  // where `frames_` stands, if that is known
  std::atomic<GstClockTime> period_ = 0;
};

SourceHost& source_host(gpointer source) { return Host::of<SourceHost>(source); }

void init_source_class(GstElementClass* klass) {
  klass->change_state = [](GstElement* owner, GstStateChange change) {
    return source_host(owner).change_state(change);
  };
  auto* base = GST_BASE_SRC_CLASS(klass);
  base->get_caps = [](GstBaseSrc* source, GstCaps* filter) { return source_host(source).possible_caps(filter); };
  // The outlet sends each frame's caps, so only the allocation is left to negotiate.
  base->negotiate = [](GstBaseSrc*) -> gboolean { return TRUE; };
  base->decide_allocation = [](GstBaseSrc* source, GstQuery* query) -> gboolean {
    return source_host(source).outlet().decide_allocation(query);
  };
  base->is_seekable = [](GstBaseSrc* source) -> gboolean { return !source_host(source).timeline().live; };
  base->do_seek = [](GstBaseSrc* source, GstSegment* segment) -> gboolean { return source_host(source).seek(segment); };
  base->query = [](GstBaseSrc* source, GstQuery* query) -> gboolean { return source_host(source).query(query); };
  base->unlock = [](GstBaseSrc* source) -> gboolean {
    source_host(source).cancel();
    return TRUE;
  };
  base->unlock_stop = [](GstBaseSrc* source) -> gboolean {
    source_host(source).resume();
    return TRUE;
  };
  GST_PUSH_SRC_CLASS(klass)->create = [](GstPushSrc* source, GstBuffer** buffer) {
    *buffer = nullptr;
    return source_host(source).create(buffer);
  };
}

}  // namespace

Adapter source_adapter() {
  return {GST_TYPE_PUSH_SRC, "Source/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_READY), init_source_class,
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new SourceHost(owner, blueprint); }};
}

}  // namespace spi::gst
