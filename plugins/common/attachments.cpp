#include "common/attachments.hpp"

#include <atomic>
#include <mutex>

#include "base/parallel.hpp"

namespace spi::gst {
namespace {

struct ErrorMeta {
  GstMeta meta;
  SharedErrorBars errors;
};

const GstMetaInfo* error_meta_info() {
  static const GstMetaInfo* const info = [] {
    static std::array<const char*, 2> tags{GST_META_TAG_MEMORY_STR, nullptr};
    return gst_meta_register(
        gst_meta_api_type_register("GstSpiErrorMetaAPI", tags.data()), "GstSpiErrorMeta", sizeof(ErrorMeta),
        [](GstMeta* meta, gpointer, GstBuffer*) -> gboolean {
          std::construct_at(&reinterpret_cast<ErrorMeta*>(meta)->errors);
          return TRUE;
        },
        [](GstMeta* meta, GstBuffer*) { std::destroy_at(&reinterpret_cast<ErrorMeta*>(meta)->errors); },
        [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark type, gpointer) -> gboolean {
          if (!GST_META_TRANSFORM_IS_COPY(type)) return FALSE;
          attach_error_bars(to, reinterpret_cast<ErrorMeta*>(meta)->errors);
          return TRUE;
        });
  }();
  return info;
}

ErrorMeta* error_meta_of(GstBuffer* buffer) {
  return reinterpret_cast<ErrorMeta*>(gst_buffer_get_meta(buffer, error_meta_info()->api));
}

/// A deferred cube, and the memory that it is written to if need be.
class LazyPlanes {
 public:
  LazyPlanes(std::shared_ptr<const DeferredCube> source, Ref<GstBuffer> storage, const Format& format)
      : cube(std::move(source)),
        storage_(std::move(storage)),
        planes_{nullptr, format.planes(), format.height, format.width} {}
  LazyPlanes(const LazyPlanes&) = delete;
  LazyPlanes& operator=(const LazyPlanes&) = delete;
  ~LazyPlanes() {
    if (planes_.data) gst_buffer_unmap(storage_.get(), &map_);
  }

  /// Null on a failure, which is how a map fails.
  float* data() noexcept {
    try {
      const std::scoped_lock lock(mutex_);
      if (!planes_.data && gst_buffer_map(storage_.get(), &map_, GST_MAP_READWRITE))
        planes_.data = reinterpret_cast<float*>(map_.data);
      if (planes_.data && !written_) {
        const ThreadLimit limit(threads_);
        cube->write(planes_);
        written_ = true;
      }
      return planes_.data;
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  const std::shared_ptr<const DeferredCube> cube;
  std::atomic_bool changed = false;

 private:
  Ref<GstBuffer> storage_;
  GstMapInfo map_{};
  CubeSpan planes_;
  int threads_ = thread_count();  // of the element that made the cube
  std::mutex mutex_;
  bool written_ = false;
};

struct LazyMemory {
  GstMemory memory;
  std::shared_ptr<LazyPlanes> planes;
};

LazyMemory& lazy(GstMemory* memory) { return *reinterpret_cast<LazyMemory*>(memory); }

GstMemory* share_lazy_memory(GstMemory* memory, gssize offset, gssize size) {
  auto* part = new (std::nothrow) LazyMemory{{}, lazy(memory).planes};
  if (!part) return nullptr;
  gst_memory_init(&part->memory, GST_MEMORY_FLAG_READONLY, memory->allocator, memory->parent ? memory->parent : memory,
                  memory->maxsize, memory->align, memory->offset + offset, size < 0 ? memory->size - offset : size);
  return &part->memory;
}

GstAllocator* lazy_allocator() {
  static GstAllocator* const allocator = [] {
    const GType type = g_type_register_static_simple(
        GST_TYPE_ALLOCATOR, "GstSpiDeferredAllocator", sizeof(GstAllocatorClass),
        [](gpointer klass, gpointer) {
          GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator*, GstMemory* memory) { delete &lazy(memory); };
        },
        sizeof(GstAllocator), nullptr, {});
    auto* made = GST_ALLOCATOR(gst_object_ref_sink(g_object_new(type, nullptr)));
    GST_OBJECT_FLAG_SET(made, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
    GST_OBJECT_FLAG_SET(made, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    made->mem_type = "SpiDeferredCube";
    made->mem_map = [](GstMemory* memory, gsize, GstMapFlags flags) -> gpointer {
      if ((flags & GST_MAP_WRITE) != 0) lazy(memory).planes->changed = true;
      return lazy(memory).planes->data();
    };
    made->mem_unmap = [](GstMemory*) {};
    made->mem_share = share_lazy_memory;
    return made;
  }();
  return allocator;
}

}  // namespace

void attach_error_bars(GstBuffer* buffer, SharedErrorBars errors) {
  if (!errors) return;
  auto* meta = error_meta_of(buffer);
  if (!meta) meta = reinterpret_cast<ErrorMeta*>(gst_buffer_add_meta(buffer, error_meta_info(), nullptr));
  meta->errors = std::move(errors);
}

SharedErrorBars error_bars_of(GstBuffer* buffer) {
  const auto* meta = error_meta_of(buffer);
  return meta ? meta->errors : nullptr;
}

GType deferred_cube_api() {
  static std::array<const char*, 1> no_tags{nullptr};
  static const GType api = gst_meta_api_type_register("GstSpiDeferredCubeAPI", no_tags.data());
  return api;
}

Ref<GstBuffer> deferred_buffer(std::shared_ptr<const DeferredCube> cube, Ref<GstBuffer> storage, const Format& format) {
  const gsize bytes = gst_buffer_get_size(storage.get());
  auto* made = new LazyMemory{{}, std::make_shared<LazyPlanes>(std::move(cube), std::move(storage), format)};
  gst_memory_init(&made->memory, {}, lazy_allocator(), nullptr, bytes, vector_bytes - 1, 0, bytes);
  Ref<GstBuffer> buffer(gst_buffer_new());
  gst_buffer_append_memory(buffer.get(), &made->memory);
  return buffer;
}

std::shared_ptr<const DeferredCube> deferred_cube_of(GstBuffer* buffer) {
  if (gst_buffer_n_memory(buffer) != 1) return nullptr;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  if (memory->allocator != lazy_allocator() || lazy(memory).planes->changed) return nullptr;
  return lazy(memory).planes->cube;
}

}  // namespace spi::gst
