#include "spectrometer/slit_remapper.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "numeric/rows.hpp"

namespace spi {
namespace {

constexpr int rows_at_once = 32;

std::vector<Tap> taps_for(const std::vector<double>& columns, double center, double begin, double end) {
  if (end - begin <= widest_interpolated) {
    auto taps = cubic_taps(columns, center);
    std::erase_if(taps, [](const Tap& tap) { return std::abs(tap.weight) < 1e-6; });
    return taps;
  }
  // As wide on each side of the centre, so that the band stays where it is said to be.
  const double reach = std::max(0.5, std::min({(end - begin) / 2, center + 0.5, columns.back() + 0.5 - center}));
  std::vector<Tap> taps;
  for (int column = std::max(0, static_cast<int>(center - reach)); column < std::ssize(columns); ++column) {
    if (column - 0.5 >= center + reach) break;
    const double covered = std::min(column + 0.5, center + reach) - std::max(column - 0.5, center - reach);
    if (covered > 1e-6) taps.push_back({column, covered / (2 * reach)});
  }
  return taps;
}

}  // namespace

std::array<double, 2> columns_of(const Dispersion& dispersion, const Vector& centers_nm, Index band) {
  const auto count = centers_nm.size();
  const auto [before, after] = std::pair(std::max<Index>(band - 1, 0), std::min(band + 1, count - 1));
  const double step =
      (centers_nm[after] - centers_nm[before]) / static_cast<double>(std::max<Index>(after - before, 1));
  const double first = dispersion.place_at(centers_nm[band] - step / 2);
  const double second = dispersion.place_at(centers_nm[band] + step / 2);
  return {std::min(first, second), std::max(first, second)};
}

SlitRemapper::SlitRemapper(const Dispersion& dispersion, const Vector& centers_nm, const References* references)
    : dispersion_(dispersion) {
  const Vector all = Vector::LinSpaced(dispersion.length(), 0, dispersion.length() - 1);
  const std::vector columns(all.begin(), all.end());
  for (Index band = 0; band < centers_nm.size(); ++band) {
    const double center = dispersion.place_at(centers_nm[band]);
    if (center < -0.01 || center > columns.back() + 0.01) {
      throw Error(Fault::settings, "The band at ", centers_nm[band], " nm lies off the sensor, which covers ",
                  dispersion.nm.front(), " to ", dispersion.nm.back(), " nm. Narrow the instrument's [bands].");
    }
    const auto [begin, end] = columns_of(dispersion, centers_nm, band);
    taps_.push_back(taps_for(columns, center, begin, end));
  }
  if (!references) return;
  maps_ = references->packed_rows();
  defects_ = references->defects;
  find_unknown_bands();
}

void SlitRemapper::find_unknown_bands() {
  const int length = dispersion_.length();
  unknown_bands_.resize(dispersion_.breadth());
  parallel_each(dispersion_.breadth(), [&](int y) {
    if (defects_.of(y).empty()) return;
    std::vector<float> row(length);
    defects_.mark(y, row.data());
    const auto shift = static_cast<int>(std::lround(dispersion_.shift_at(y)));
    for (int band = 0; band < std::ssize(taps_); ++band) {
      double bridged = 0;
      for (const auto& [column, weight] : taps_[band])
        bridged += std::isnan(row[std::clamp(column + shift, 0, length - 1)]) ? std::abs(weight) : 0;
      if (bridged > 0.3) unknown_bands_[y].push_back(band);
    }
  });
}

/// A row with each place in its own column. Where the sensor ends before the place, the last column stands in.
void SlitRemapper::straighten(const Frame& frame, const CountScale& scale, int y, float* scratch, float* out) const {
  const int length = dispersion_.length();
  const double shift = dispersion_.shift_at(y);
  const int margin = static_cast<int>(std::abs(shift)) + 3;
  float* row = shift == 0 ? out : scratch + margin;
  if (maps_.empty() || read_leveled(frame, y, scale, maps_[y], row)) {
    read_sound_counts(frame, y, scale, row);
    if (!maps_.empty()) level_row(maps_[y], row, length);
  }
  defects_.bridge(y, 1, row, length);
  if (shift == 0) return;
  std::fill_n(scratch, margin, row[0]);
  std::fill_n(row + length, margin, row[length - 1]);
  const auto weights = cubic_weights(shift - std::floor(shift));
  const float* from = row + static_cast<int>(std::floor(shift)) - 1;
  combine_rows(from, weights[0], from + 1, weights[1], out, length);
  for (int tap = 2; tap < 4; ++tap) combine_rows(out, 1, from + tap, weights[tap], out, length);
}

void SlitRemapper::remap(const Frame& frame, const CountScale& scale, CubeSpan cube) const {
  const int length = dispersion_.length();
  const auto margins = 2 * static_cast<int>(std::abs(dispersion_.slant_px) + std::abs(dispersion_.smile_px) + 4);
  parallel_for(cube.width, ceil_div(grain_for(cube.width), rows_at_once) * rows_at_once, [&](int first, int last) {
    const Floats scratch(length + margins);
    const Cube rows(rows_at_once, 1, padded(length) + 16);
    const Cube columns(padded(length), 1, rows_at_once);
    for (int begin = first; begin < last; begin += rows_at_once) {
      const int count = std::min(rows_at_once, last - begin);
      for (int row = 0; row < count; ++row) straighten(frame, scale, begin + row, scratch.data(), rows.plane(row));
      transpose({rows.data, rows.width}, count, length, {columns.data, rows_at_once});
      weigh_rows(taps_, {columns.data, rows_at_once}, {cube.data + begin, cube.width}, count);
      for (int y = begin; y < begin + count && !unknown_bands_.empty(); ++y) {
        for (const int band : unknown_bands_[y]) cube.plane(band)[y] = not_a_number;
      }
    }
  });
}

}  // namespace spi
