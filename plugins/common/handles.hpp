#pragma once

#include <gst/gst.h>

#include <memory>

namespace spi::gst {

struct Unref {
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(gpointer object) const { gst_object_unref(object); }
};

/// One reference to a GStreamer object.
template <class Object>
using Ref = std::unique_ptr<Object, Unref>;

}  // namespace spi::gst
