#pragma once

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
  explicit Defects(int rows = 0) : rows_(rows) {}

  /// Pixels of a row must come in ascending order.
  void add(int row, int x) {
    auto& runs = rows_[row];
    if (runs.empty() || x > runs.back().end) runs.push_back({x, x});
    runs.back().end = x + 1;
  }
  /// None for a row outside.
  std::span<const Run> of(int row) const {
    return row >= 0 && row < std::ssize(rows_) ? rows_[row] : std::span<const Run>();
  }
  std::int64_t count() const;

  /// Gives each the mean of its nearest sound pixels, a multiple of `period` away, so that filters can pass over it.
  void bridge(int row, int period, float* values, int length) const;
  void mark(int row, float* values, float value = not_a_number) const;

 private:
  std::vector<std::vector<Run>> rows_;
};

}  // namespace spi
