#pragma once

#include "common/element.hpp"
#include "common/mapping.hpp"

namespace spi::gst {

/// The receiving side of an element. It lets the likely wrong streams link, so that it can name the missing step
/// instead of leaving "not-negotiated".
class Inlet {
 public:
  Inlet(GstPad* pad, const About& about) : pad_(pad), about_(about) {}

  /// Answers the queries about caps and allocation; false for others. From any thread.
  bool answer(GstQuery* query) const;

  void set_caps(const GstCaps* caps);
  void clear();

  /// Refuses a stream that has had no caps.
  const Layout& layout() const;

  Stamp stamp_of(GstBuffer* buffer);

 private:
  GstPad* pad_;
  const About& about_;
  std::optional<Layout> layout_;
  std::int64_t count_ = 0;
};

/// Answers a caps query with a pad's own caps and, where its peer has none of those, the ones that users wrongly link
/// to it.
void answer_caps(GstPad* pad, GstQuery* query);

}  // namespace spi::gst
