#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cube/planes.hpp"

namespace spi {

/// Neighbouring pixels of one row.
struct Run {
  int begin;
  int end;
};

/// The dead and hot pixels of each row.
class Defects {
 public:
  explicit Defects(int rows = 0) : rows_(rows), any_(rows) {}

  /// Pixels of a row must come in ascending order.
  void add(int row, int x) {
    any_[row] = 1;
    auto& runs = rows_[row];
    if (runs.empty() || x > runs.back().end) runs.push_back({x, x});
    runs.back().end = x + 1;
  }
  /// None for a row outside.
  std::span<const Run> of(int row) const {
    return row >= 0 && row < std::ssize(any_) && any_[row] != 0 ? rows_[row] : std::span<const Run>();
  }
  std::int64_t count() const;

  /// Gives each the mean of its nearest sound pixels, a multiple of `period` away, so that filters can pass over it.
  void bridge(int row, int period, float* values, int length) const;
  void mark(int row, float* values, float value = not_a_number) const {
    for (const auto& [begin, end] : of(row)) std::fill(values + begin, values + end, value);
  }

 private:
  std::vector<std::vector<Run>> rows_;
  std::vector<std::uint8_t> any_;  // most rows have none, and asking here misses the cache far less
};

}  // namespace spi
