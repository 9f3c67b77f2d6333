#pragma once

#include <array>
#include <optional>

#include "common/handles.hpp"

// What can be learned by following a pad's links through the pipeline. From any thread.
namespace spi::gst {

/// Whether a lossy codec stands anywhere upstream. A decoder's output does not say so itself.
bool decoded_from_lossy(GstPad* sink_pad);

/// The size that frames had before a scaler upstream changed it.
std::optional<std::array<int, 2>> size_before_scaling(GstPad* sink_pad);

/// The caps of the nearest stream upstream, which may not have reached this pad; null if there is none yet.
Ref<GstCaps> approaching_caps(GstPad* sink_pad);

/// Whether the links that lead on from this pad end at one that is yet to be linked.
bool awaits_a_link(GstPad* pad);

/// The next of our elements downstream, if the whole stream goes to it; otherwise null.
Ref<GstElement> sole_consumer(GstPad* src_pad);

/// Whether the stream is split downstream, as by a tee.
bool forks_downstream(GstPad* src_pad);

/// Whether one of our elements downstream has posted an error, which then names the cause better than a sender can.
bool refused_downstream(GstPad* src_pad);

}  // namespace spi::gst
