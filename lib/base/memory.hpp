#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace spi {

/// The widest vector register, and a cache line.
inline constexpr std::size_t vector_bytes = 64;

/// Asks for huge pages, without which page faults and TLB misses cost more than writing a cube does.
void prefer_huge_pages(void* data, std::size_t bytes);

/// Memory that the next loop will read in order, if any.
struct Upcoming {
  const void* start = nullptr;
  float bytes_per_value = 0;
};

/// Uninitialized, vector-aligned floats.
class Floats {
 public:
  Floats() = default;
  explicit Floats(std::ptrdiff_t count) { reserve(count); }

  /// Growing loses the contents.
  float* reserve(std::ptrdiff_t count);
  float* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(float* data) const { std::free(data); }
  };
  std::unique_ptr<float, Free> data_;
  std::ptrdiff_t capacity_ = 0;
};

/// `count` floats, rounded up to whole vectors.
constexpr int padded(int count) { return (count + 15) / 16 * 16; }

}  // namespace spi
