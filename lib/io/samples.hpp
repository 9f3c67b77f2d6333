#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>

#include "cube/planes.hpp"

namespace spi {

enum class NumberKind { unsigned_integer, signed_integer, floating };

/// How a file stores each value.
struct SampleType {
  NumberKind kind = NumberKind::floating;
  int bytes = 4;
  bool big_endian = false;

  bool supported() const;
};

/// The distance, in samples, from one plane, row and column to the next.
using Steps = std::array<std::ptrdiff_t, 3>;

/// Reads `count` samples that lie `step` samples apart.
void read_samples(const char* from, SampleType type, std::ptrdiff_t step, float* to, int count);

/// Has the last word on a row, while it is in the cache. Rows count on from one plane to the next.
using RowStep = std::function<void(int row, float* values)>;

/// Fills `cube` from samples in any order.
void read_samples(const char* from, SampleType type, const Steps& steps, CubeSpan cube, const RowStep& finish);

/// For readers that fill a cube in some other way.
void finish_rows(CubeSpan cube, const RowStep& finish);

/// Refuses a file that holds less than its header promises.
void check_length(std::size_t present, double promised, std::string_view file);

inline std::string_view bytes_of(CubeView cube) {
  return {reinterpret_cast<const char*>(cube.data), cube.size() * sizeof(float)};
}

}  // namespace spi
