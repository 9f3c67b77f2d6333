#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>

#include "base/memory.hpp"

namespace spi {

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A view of [plane][y][x] floats without padding. A Stokes cube's planes are all of S0's bands, then S1's, and so on.
template <class Float>
struct Planes {
  Float* data = nullptr;
  int count = 0;
  int height = 0;
  int width = 0;

  std::ptrdiff_t area() const { return std::ptrdiff_t{height} * width; }
  std::ptrdiff_t size() const { return area() * count; }
  Float* plane(int index) const { return data + index * area(); }
  Float* row(int index, int y) const { return plane(index) + std::ptrdiff_t{y} * width; }
  Planes slice(int first, int planes) const { return {plane(first), planes, height, width}; }

  operator Planes<const Float>() const { return {data, count, height, width}; }  // NOLINT(google-explicit-constructor)
};

using CubeView = Planes<const float>;
using CubeSpan = Planes<float>;

/// Planes with memory of their own, uninitialized.
class Cube : public CubeSpan {
 public:
  Cube() = default;
  Cube(int planes, int rows, int columns) { reshape(planes, rows, columns); }

  /// Keeps the memory where it is large enough.
  void reshape(int planes, int rows, int columns) {
    count = planes;
    height = rows;
    width = columns;
    data = storage_.reserve(size());
  }

 private:
  Floats storage_;
};

}  // namespace spi
