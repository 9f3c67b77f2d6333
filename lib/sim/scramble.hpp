#pragma once

#include <cstdint>

namespace spi {

/// Bits that look random, and follow from these alone.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
  return bits ^ bits >> 29;
}

}  // namespace spi
