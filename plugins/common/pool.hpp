#pragma once

#include "common/handles.hpp"
#include "common/mapping.hpp"

namespace spi::gst {

/// Where an element's output buffers come from: the pool that downstream offers, or else one of our own on downstream's
/// allocator. Ours outlasts a negotiation that changes nothing, since a cube's fresh pages cost more than filling them.
class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { clear(); }

  /// Follows downstream's answer. Returns what was decided, for the log.
  const char* decide(GstQuery* allocation, const Layout& layout);

  Ref<GstBuffer> acquire(const Layout& layout);
  void clear();

 private:
  bool start(Ref<GstBufferPool> pool, GstStructure* config);

  Ref<GstBufferPool> pool_;
  bool own_ = false;
  // What our own was made for.
  std::size_t bytes_ = 0;
  Ref<GstAllocator> allocator_;
  GstAllocationParams params_{};
};

}  // namespace spi::gst
