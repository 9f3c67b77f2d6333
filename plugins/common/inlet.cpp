#include "common/inlet.hpp"

#include <utility>

#include "common/caps.hpp"
#include "common/neighbors.hpp"
#include "common/wrong_links.hpp"

namespace spi::gst {

bool Inlet::set_caps(const GstCaps* caps) {
  const auto before = std::exchange(layout_, std::nullopt);
  GST_CAT_INFO_OBJECT(host_.category(), host_.owner(), "input: %" GST_PTR_FORMAT, caps);
  check_input_caps(host_.about(), caps);
  auto format = format_of(caps);
  if (format.media == Media::video && decoded_from_lossy(pad_)) {
    host_.log("a lossy codec stands upstream");
    format.mark(&Provenance::lossy);
  }
  // A size that is asked for downstream can make a scaler resample frames whose source has not stated theirs.
  if (format.media == Media::video && !format.sensor_size) format.sensor_size = size_before_scaling(pad_);
  layout_.emplace(std::move(format), caps);
  return !before || without_notes(before->format) != without_notes(layout_->format);
}

void Inlet::clear() {
  layout_.reset();
  count_ = 0;
}

const Layout& Inlet::layout() const {
  if (!layout_)
    throw Error(Fault::stream, host_.about().name,
                " got data without caps. Read files with spisrc or cubesrc, or put a decoder or gdpdepay before it.");
  return *layout_;
}

Stamp Inlet::stamp_of(GstBuffer* buffer) {
  Stamp stamp{count_};
  if (GST_BUFFER_OFFSET_IS_VALID(buffer)) {
    const auto offset = GST_BUFFER_OFFSET(buffer);
    // Parsers and file sources count bytes there instead of frames.
    const bool in_bytes = GST_BUFFER_OFFSET_END(buffer) != offset + 1 && offset >= gst_buffer_get_size(buffer);
    if (!in_bytes) stamp.number = static_cast<std::int64_t>(offset);
  }
  count_ = stamp.number + 1;
  if (GST_BUFFER_PTS_IS_VALID(buffer)) stamp.time = GST_BUFFER_PTS(buffer);
  if (GST_BUFFER_DURATION_IS_VALID(buffer)) stamp.duration = GST_BUFFER_DURATION(buffer);
  return stamp;
}

bool Inlet::holds_a_measurement(GstBuffer* buffer) const {
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED)) {
    host_.warn("Frames that are marked as corrupted are left out. Check the camera's link, or the recording.");
    return false;
  }
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP)) {
    host_.warn(
        "Frames that only fill a gap, such as videorate's repeats, are left out, since they are no measurements. "
        "Put videorate behind stokesviz, or give it drop-only=true.");
    return false;
  }
  return true;
}

}  // namespace spi::gst
