#include "common/mapping.hpp"

#include <cstring>

#include "base/error.hpp"
#include "common/attachments.hpp"

namespace spi::gst {

Layout::Layout(Format stream_format, const GstCaps* caps)
    : format(std::move(stream_format)), bytes(sizeof(float) * format.planes() * format.width * format.height) {
  if (format.media != Media::video) return;
  if (!gst_video_info_from_caps(&video, caps)) throw Error(Fault::stream, "The caps describe no valid video frame.");
  bytes = video.size;
}

Mapping::Mapping(GstBuffer* buffer, const Layout& layout, GstMapFlags access, bool takes_deferred)
    : frame{layout.format}, buffer_(buffer) {
  const auto size = gst_buffer_get_size(buffer);
  const bool is_video = layout.format.media == Media::video;
  const bool fits = is_video ? gst_buffer_get_video_meta(buffer) || size >= layout.bytes : size == layout.bytes;
  if (!fits)
    throw Error(Fault::stream, "A buffer has ", size, " bytes, but its caps describe ", layout.bytes,
                ". Each buffer must hold one whole frame.");
  const auto errors = error_bars_of(buffer);
  // Caps can be rewritten on the way.
  if (errors && layout.format.media == Media::stokes && errors->bands == layout.format.bands &&
      errors->height == layout.format.height && errors->width == layout.format.width) {
    frame.errors = errors;
    if (takes_deferred) frame.deferred = deferred_cube_of(buffer);
  }
  if (frame.deferred) return;
  // Without a reference of its own, the buffer stays writable.
  const auto video_access = static_cast<GstMapFlags>(static_cast<int>(access) | GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
  if (!(is_video ? gst_video_frame_map(&video_, &layout.video, buffer, video_access)
                 : gst_buffer_map(buffer, &cube_, access))) {
    throw Error(Fault::stream, "A buffer's memory cannot be read. Download it from the device first.");
  }
  for (guint plane = 0; is_video && plane < GST_VIDEO_FRAME_N_PLANES(&video_); ++plane) {
    frame.planes[plane] = static_cast<std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&video_, plane));
    frame.strides[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(&video_, plane);
  }
  if (is_video) return;
  frame.planes[0] = cube_.data;
  // gdpdepay cuts its buffers from a byte stream, at any address.
  if (reinterpret_cast<std::uintptr_t>(cube_.data) % alignof(float) != 0) {
    frame.planes[0] =
        static_cast<std::uint8_t*>(std::memcpy(aligned_copy_.reserve(frame.cube().size()), cube_.data, size));
  }
}

Mapping::~Mapping() {
  if (video_.buffer) {
    gst_video_frame_unmap(&video_);
  } else if (cube_.memory) {
    gst_buffer_unmap(buffer_, &cube_);
  }
}

}  // namespace spi::gst
