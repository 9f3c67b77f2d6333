#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace spi {

/// A row of two maps in 16 bits for each pixel. Elements run at the speed of memory, so maps of floats would halve it.
/// Values are kept relative to the range of their block, and a row that would lose too much takes 32 bits.
struct PackedMaps {
  static constexpr int block = 64;

  PackedMaps() = default;
  /// A pixel that is NaN in either map may come back as any value of its block. `tolerance` is the RMS error allowed.
  PackedMaps(const float* first, const float* second, int length, float tolerance);

  struct Scale {
    std::array<float, 2> base;
    std::array<float, 2> step;
  };
  std::vector<Scale> scales;
  std::vector<std::uint16_t> codes;         // the first map's in the low bits
  std::vector<std::uint16_t> second_codes;  // only if each map needs all 16
  int first_bits = 16;
};

/// values = (values − first) / second.
void level_row(const PackedMaps& maps, float* values, int length);

}  // namespace spi
