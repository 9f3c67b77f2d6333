#pragma once

#include "common/host.hpp"

// GStreamer reports a wrong link as "could not link" or "not-negotiated", and neither names the missing step. So a
// likely mistake is let link while a pipeline is being put together, and is explained when its stream is turned away.
namespace spi::gst {

/// Follows a pad's honest answer to a query, from any thread. Queries that are not about caps are left alone.
void attend_to_wrong_link(Host& host, GstPad* pad, GstQuery* answered);

/// Refuses, naming the missing step, caps that the element's input has nothing in common with.
void check_input_caps(const About& about, const GstCaps* offered);

/// What to do when the peer of `src_pad` does not take a stream of these media.
std::string advice_on_output(Media media, GstPad* src_pad);

}  // namespace spi::gst
