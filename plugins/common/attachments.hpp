#pragma once

#include "common/handles.hpp"
#include "cube/frame.hpp"

// What travels with a Stokes cube's buffer, beside its planes.
namespace spi::gst {

/// They stay with the buffer's memory: through a queue, a tee and a copy, but not into a buffer with other contents.
void attach_error_bars(GstBuffer* buffer, SharedErrorBars errors);
SharedErrorBars error_bars_of(GstBuffer* buffer);

/// What a consumer names in the allocation query if it can do without a cube's planes.
GType deferred_cube_api();

/// A buffer whose planes are written, into `storage`, when someone first maps it.
Ref<GstBuffer> deferred_buffer(std::shared_ptr<const DeferredCube> cube, Ref<GstBuffer> storage, const Format& format);

/// Nothing for any other buffer, and for one that has been mapped for writing.
std::shared_ptr<const DeferredCube> deferred_cube_of(GstBuffer* buffer);

}  // namespace spi::gst
