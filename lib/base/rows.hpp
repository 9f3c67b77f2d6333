#pragma once

#include "base/matrix.hpp"

// Vector arithmetic on rows of floats.
namespace spi {

/// out = a × first + b × second. `out` may be `first`.
void combine_rows(const float* first, float a, const float* second, float b, float* out, int length);

/// Each of the `length` outputs is `gain` times the sum of `bin` neighbours.
void bin_row(const float* in, int bin, float gain, float* out, int length);

/// Zeroes the columns that hold a NaN or a value beyond ±`limit`. Writes 0 to `valid` for those and 1 for the others,
/// and returns how many are valid.
int clear_invalid(Rows<float> rows, int count, int length, float limit, float* valid);

}  // namespace spi
