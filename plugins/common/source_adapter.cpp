#include <gst/base/gstpushsrc.h>

#include <atomic>

#include "common/host.hpp"
#include "common/inlet.hpp"
#include "common/outlet.hpp"

namespace spi::gst {
namespace {

class SourceHost : public Host {
 public:
  SourceHost(GstElement* owner, const Blueprint& blueprint)
      : Host(owner, blueprint), base_(GST_BASE_SRC(owner)), outlet_(base_->srcpad, blueprint.about) {
    gst_base_src_set_format(base_, GST_FORMAT_TIME);
  }

  /// Before the base class changes state, since it must know by then whether the source is live.
  bool open() {
    resume();
    return guard([&] {
             make_element();
             frames_ = element<Source>().open();
             timeline_ = frames_->timeline();
             gst_base_src_set_live(base_, timeline_.live);
             return GST_FLOW_OK;
           }) == GST_FLOW_OK;
  }

  void close() {
    frames_.reset();
    destroy_element();
    outlet_.clear();
  }

  bool seek(GstSegment* segment) {
    if (segment->rate < 0) return false;
    segment->start = std::max<guint64>(segment->start, timeline_.start);
    segment->position = segment->time = segment->start;
    if (timeline_.end) segment->duration = *timeline_.end;
    return guard([&] { return frames_->seek(static_cast<std::int64_t>(segment->start)), GST_FLOW_OK; }) == GST_FLOW_OK;
  }

  GstFlowReturn create(GstBuffer** buffer) {
    return guard([&] {
      const auto next = frames_->next(job());
      if (!next) return GST_FLOW_EOS;
      period_ = next->stamp.duration.value_or(0);
      outlet_.set_format(next->format);
      *buffer = outlet_.produce(next->stamp, [&](Frame& frame) { return next->fill(frame), true; }).release();
      return GST_FLOW_OK;
    });
  }

  bool query(GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
      answer_caps(base_->srcpad, query);
      return true;
    }
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && gst_base_src_is_live(base_)) {
      gst_query_set_latency(query, TRUE, period_, GST_CLOCK_TIME_NONE);
      return true;
    }
    return GST_BASE_SRC_CLASS(g_type_class_peek(GST_TYPE_PUSH_SRC))->query(base_, query) != FALSE;
  }

  const Timeline& timeline() const { return timeline_; }

 private:
  GstBaseSrc* const base_;
  Outlet outlet_;
  std::unique_ptr<FrameSource> frames_;
  Timeline timeline_;
  std::atomic<GstClockTime> period_ = 0;
};

SourceHost& host(gpointer source) { return Host::of<SourceHost>(source); }

void init_class(GstElementClass* klass) {
  klass->change_state = [](GstElement* owner, GstStateChange change) {
    const bool opening = change == GST_STATE_CHANGE_READY_TO_PAUSED;
    auto result = GST_STATE_CHANGE_FAILURE;
    if (!opening || host(owner).open())
      result = GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_PUSH_SRC))->change_state(owner, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY || (opening && result == GST_STATE_CHANGE_FAILURE))
      host(owner).close();
    return result;
  };
  auto* base = GST_BASE_SRC_CLASS(klass);
  // Each frame brings its own format, so the outlet negotiates and pools.
  base->negotiate = [](GstBaseSrc*) -> gboolean { return TRUE; };
  base->decide_allocation = [](GstBaseSrc*, GstQuery*) -> gboolean { return TRUE; };
  base->is_seekable = [](GstBaseSrc* source) -> gboolean { return !host(source).timeline().live; };
  base->do_seek = [](GstBaseSrc* source, GstSegment* segment) -> gboolean { return host(source).seek(segment); };
  base->query = [](GstBaseSrc* source, GstQuery* query) -> gboolean { return host(source).query(query); };
  base->unlock = [](GstBaseSrc* source) -> gboolean { return host(source).cancel(), TRUE; };
  base->unlock_stop = [](GstBaseSrc* source) -> gboolean { return host(source).resume(), TRUE; };
  GST_PUSH_SRC_CLASS(klass)->create = [](GstPushSrc* source, GstBuffer** buffer) {
    return host(source).create(buffer);
  };
}

}  // namespace

Adapter source_adapter() {
  return {GST_TYPE_PUSH_SRC, "Source/Video", static_cast<GParamFlags>(GST_PARAM_MUTABLE_READY), init_class,
          [](GstElement* owner, const Blueprint& blueprint) -> Host* { return new SourceHost(owner, blueprint); }};
}

}  // namespace spi::gst
