#include "sensor/defects.hpp"

#include "base/parallel.hpp"

namespace spi {

std::int64_t Defects::count() const {
  std::int64_t pixels = 0;
  for (const auto& runs : rows_) {
    for (const auto& [begin, end] : runs) pixels += end - begin;
  }
  return pixels;
}

void Defects::bridge(int row, int period, float* values, int length) const {
  const auto runs = of(row);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto [begin, end] = runs[index];
    const int sound_until = index + 1 < runs.size() ? runs[index + 1].begin : length;
    for (int x = begin; x < end; ++x) {
      const int before = x - ceil_div(x - begin + 1, period) * period;
      const int after = x + ceil_div(end - x, period) * period;
      const float right = after < length ? values[after] : 0;
      const float left = before >= 0 ? values[before] : right;
      values[x] = after < sound_until ? (left + right) / 2 : left;
    }
  }
}

}  // namespace spi
