#pragma once

#include "base/memory.hpp"
#include "numeric/interpolation.hpp"
#include "numeric/matrix.hpp"

// Vector arithmetic on rows of floats.
namespace spi {

/// out = a × first + b × second. `out` may be `first`.
void combine_rows(const float* first, float a, const float* second, float b, float* out, int length);

/// Each of the `length` outputs is `gain` times the sum of `bin` neighbours.
void bin_row(const float* in, int bin, float gain, float* out, int length);

/// Zeroes the columns that hold a NaN or a value outside the limits, which must allow 0. Writes 0 to `valid` for those
/// and 1 for the others, and returns how many are valid.
int clear_invalid(Rows<float> rows, int count, int length, float lowest, float highest, float* valid);

/// Row i of `out` is the sum of the rows of `in` that `taps[i]` weighs, or NaN if it has none. It bypasses the cache,
/// and reads `in` to a whole vector. Meanwhile it prefetches what is `upcoming`.
void weigh_rows(const std::vector<std::vector<Tap>>& taps, Rows<const float> in, Rows<float> out, int length,
                const Upcoming& upcoming = {});

/// Turns `count` rows of `length` into columns. Both must have room up to a multiple of 4.
void transpose(Rows<const float> in, int count, int length, Rows<float> out);

}  // namespace spi
