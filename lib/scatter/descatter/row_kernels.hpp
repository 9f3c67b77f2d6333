#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace spi {

/// A row of a smooth map, `share` of the way between two that are stored.
struct MapRow {
  const float* above;
  const float* below;
  float share;
};

/// Takes the veil off one or three channels. `maps` are the slope and the offset that give the hidden share from the
/// brightness, and then 1 / the veil's light in each channel.
void remove_veil(std::span<const float* const> in, std::span<const MapRow> maps, float strength,
                 const std::array<float*, 3>& out, int length);

/// Adds the finite values to `sums`, and 1 for each to `counts`.
void add_finite(const float* values, float* sums, float* counts, int length);

/// (values − black) × gain, as counts of one or two bytes. NaN is 0.
void quantize(const float* values, float black, float gain, int bytes, std::uint8_t* out, int length);

}  // namespace spi
