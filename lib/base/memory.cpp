#include "base/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "base/parallel.hpp"

namespace spi {

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  const auto page = static_cast<std::size_t>(getpagesize());
  if (bytes >= 2 * huge_page && std::align(page, page, data, bytes)) madvise(data, bytes / page * page, MADV_HUGEPAGE);
}

float* Floats::reserve(std::ptrdiff_t count) {
  if (count > capacity_ || !data_) {
    const auto bytes = (ceil_div(count * sizeof(float), vector_bytes) + 1) * vector_bytes;
    data_.reset();
    data_.reset(static_cast<float*>(std::aligned_alloc(vector_bytes, bytes)));
    if (!data_) throw std::bad_alloc();
    capacity_ = count;
    prefer_huge_pages(data_.get(), bytes);
  }
  return data_.get();
}

}  // namespace spi
