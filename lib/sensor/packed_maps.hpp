#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sensor/counts.hpp"

namespace spi {

/// A row of two maps in 16 bits for each pixel. Elements run at the speed of memory, so maps of floats would halve it.
/// Values are kept relative to the range of their block, and a row that would lose too much takes 32 bits.
struct PackedMaps {
  static constexpr int block = 64;

  PackedMaps() = default;
  /// A pixel that is NaN in either map may come back as any value of its block. `tolerances` are the RMS errors
  /// allowed.
  PackedMaps(const float* first, const float* second, int length, std::array<float, 2> tolerances);

  bool operator==(const PackedMaps&) const = default;

  struct Scale {
    std::array<float, 2> base;
    std::array<float, 2> step;
  };
  /// Each block's scale, and then its codes. The first map's are in the low bits, unless each map needs all 16.
  std::vector<std::uint16_t> words;
  int first_bits = 16;

  static constexpr int scale_words = sizeof(Scale) / 2;
  int block_words() const { return scale_words + (first_bits == 16 ? 2 : 1) * block; }
  Upcoming upcoming() const { return {words.data(), static_cast<float>(sizeof(words[0]) * block_words()) / block}; }
};

/// values = first + values × second.
void level_row(const PackedMaps& maps, float* values, int length);

/// `read_counts` and `level_row` in one pass.
bool read_leveled(const Frame& frame, int y, const CountScale& scale, const PackedMaps& maps, float* out);

}  // namespace spi
