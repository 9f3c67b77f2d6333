#include "common/pool.hpp"

#include <algorithm>
#include <tuple>

#include "base/job.hpp"

namespace spi::gst {
namespace {

/// A pool counts its bytes in 32 bits.
bool fits_a_pool(const Layout& layout) { return layout.bytes <= G_MAXUINT; }

Ref<GstBuffer> unpooled_buffer(std::size_t bytes) {
  auto memory = std::make_unique<Floats>(bytes / sizeof(float));
  float* data = memory->data();
  return Ref<GstBuffer>(gst_buffer_new_wrapped_full({}, data, bytes, 0, bytes, memory.release(),
                                                    [](gpointer floats) { delete static_cast<Floats*>(floats); }));
}

/// Once for each buffer, before its pages are first touched.
void advise_huge_pages(GstBuffer* buffer) {
  static const GQuark advised = g_quark_from_static_string("gst-spi-advised");
  GstMapInfo map;
  if (gst_mini_object_get_qdata(GST_MINI_OBJECT(buffer), advised) || !gst_buffer_map(buffer, &map, GST_MAP_WRITE))
    return;
  prefer_huge_pages(map.data, map.size);
  gst_buffer_unmap(buffer, &map);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(buffer), advised, buffer, nullptr);
}

/// What downstream has said in an allocation query.
struct Offer {
  explicit Offer(GstQuery* query)
      : video_meta(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr)) {
    gst_query_parse_allocation(query, &caps, nullptr);
    gst_allocation_params_init(&params);
    GstAllocator* named = nullptr;
    if (gst_query_get_n_allocation_params(query) > 0) gst_query_parse_nth_allocation_param(query, 0, &named, &params);
    allocator.reset(named);
    params.align = std::max(params.align, vector_bytes - 1);
    GstBufferPool* first = nullptr;
    if (gst_query_get_n_allocation_pools(query) > 0)
      gst_query_parse_nth_allocation_pool(query, 0, &first, &bytes, &least_buffers, &most_buffers);
    pool.reset(first);
  }

  GstStructure* config_for(GstBufferPool* chosen, std::size_t size, guint least, guint most) const {
    GstStructure* config = gst_buffer_pool_get_config(chosen);
    gst_buffer_pool_config_set_params(config, caps, size, least, most);
    gst_buffer_pool_config_set_allocator(config, allocator.get(), &params);
    if (video_meta && gst_buffer_pool_has_option(chosen, GST_BUFFER_POOL_OPTION_VIDEO_META))
      gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    return config;
  }

  bool video_meta;
  GstCaps* caps = nullptr;
  Ref<GstAllocator> allocator;
  GstAllocationParams params{};
  Ref<GstBufferPool> pool;
  guint bytes = 0;
  guint least_buffers = 0;
  guint most_buffers = 0;
};

auto fields_of(const GstAllocationParams& params) {
  return std::tuple(params.flags, params.align, params.prefix, params.padding);
}

}  // namespace

const char* Pool::decide(GstQuery* allocation, const Layout& layout) {
  Offer offer(allocation);

  if (!fits_a_pool(layout)) {
    clear();
    return "cubes are too large for a pool";
  }
  if (offer.pool) {
    if (offer.pool == pool_ && bytes_ == layout.bytes) return "downstream's pool is kept";
    clear();
    // A cube's buffer holds the cube and nothing more.
    const auto bytes =
        layout.format.media == Media::video ? std::max<std::size_t>(offer.bytes, layout.bytes) : layout.bytes;
    GstStructure* config = offer.config_for(offer.pool.get(), bytes, offer.least_buffers, offer.most_buffers);
    bytes_ = layout.bytes;
    if (start(std::move(offer.pool), config)) return "buffers come from downstream's pool";
  }
  if (own_ && bytes_ == layout.bytes && allocator_ == offer.allocator && fields_of(params_) == fields_of(offer.params))
    return "our pool is kept";
  clear();
  Ref<GstBufferPool> pool(gst_buffer_pool_new());
  GstStructure* config = offer.config_for(pool.get(), layout.bytes, 0, 0);
  if (!start(std::move(pool), config)) throw std::bad_alloc();
  own_ = true;
  bytes_ = layout.bytes;
  allocator_ = std::move(offer.allocator);
  params_ = offer.params;
  return "buffers come from a new pool of ours";
}

bool Pool::start(Ref<GstBufferPool> pool, GstStructure* config) {
  if (!gst_buffer_pool_set_config(pool.get(), config) || !gst_buffer_pool_set_active(pool.get(), TRUE)) return false;
  pool_ = std::move(pool);
  return true;
}

Ref<GstBuffer> Pool::acquire(const Layout& layout) {
  if (!fits_a_pool(layout)) return unpooled_buffer(layout.bytes);
  if (!pool_ || bytes_ != layout.bytes) {  // downstream has not been asked, as when a flush came between
    const Ref<GstQuery> unanswered(gst_query_new_allocation(nullptr, TRUE));
    decide(unanswered.get(), layout);
  }
  GstBuffer* buffer = nullptr;
  const auto flow = gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr);
  if (flow == GST_FLOW_FLUSHING) throw Cancelled();
  if (flow != GST_FLOW_OK) throw std::bad_alloc();
  if (own_ && !allocator_) advise_huge_pages(buffer);
  return Ref<GstBuffer>(buffer);
}

void Pool::clear() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
  pool_.reset();
  allocator_.reset();
  own_ = false;
}

}  // namespace spi::gst
