#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "polarimeter/demosaic.hpp"

namespace spi {
namespace {

/// The mean of some contrasts, and whether it stands clear of their scatter and of a sensor's own unevenness.
struct Tally {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double first, double second) {
    if (first + second <= 0) return;
    const double contrast = (first - second) / (first + second);
    count += 1;
    sum += contrast;
    squares += contrast * contrast;
  }

  bool clear() const {
    return count >= 32 && std::abs(sum) > 0.015 * count && sum * sum > 64 * (squares - sum * sum / count);
  }
};

}  // namespace

// A 2×2 block holds all four angles, so its sum is free of polarization. Under colour filters a block differs from the
// blocks on both of its sides in the same way, all over the picture. No slope or edge does that.
bool looks_like_color(const Frame& frame) {
  const int width = frame.format.width;
  const Cube rows(6, 1, padded(width));
  // For each of the two upper blocks, downward and then diagonally: against the block before, and the one after.
  std::array<std::array<Tally, 2>, 4> tallies{};
  const int cells_down = (frame.format.height - 4) / 4;
  const int row_step = 4 * ceil_div(std::max(cells_down, 1), 12);
  const int column_step = 4 * ceil_div(width, 640);
  for (int y = 4; y + 4 <= frame.format.height; y += row_step) {
    for (int row = 0; row < 6; ++row) read_counts(frame, y - 2 + row, {0, 1, 1e9F}, rows.plane(row));
    const auto block = [&](int x, int row) {
      return rows.plane(row)[x] + rows.plane(row)[x + 1] + rows.plane(row + 1)[x] + rows.plane(row + 1)[x + 1];
    };
    for (int x = 4; x + 6 <= width; x += column_step) {
      for (int side = 0; side < 2; ++side) {
        for (int which = 0; which < 2; ++which) {
          const int at = x + 2 * which;
          tallies[which][side].add(block(at, 2), block(at, 4 * side));
          tallies[2 + which][side].add(block(at, 2), block(at - 2 + 4 * side, 4 * side));
        }
      }
    }
  }
  return std::ranges::any_of(tallies, [](const auto& sides) {
    return sides[0].clear() && sides[1].clear() && sides[0].sum * sides[1].sum > 0;
  });
}

}  // namespace spi
