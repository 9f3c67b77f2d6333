#include "scatter/tsmpn/speckle.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace spi {

double speckle_contrast(const at::Tensor& planes) {
  constexpr int apart = 3;  // beyond a grain
  const auto width = planes.size(3);
  if (width <= 2 * apart) return 0;
  const auto lines = planes.flatten(0, 2);
  const auto rows = lines.slice(0, 0, lines.size(0), (lines.numel() / 100000) | 1).cpu().contiguous();
  std::vector<std::array<float, 2>> samples;  // the level, and the size of its second difference
  for (const float* row = rows.data_ptr<float>(); row < rows.data_ptr<float>() + rows.numel(); row += width) {
    for (const float* at = row + apart; at < row + width - apart; ++at) {
      const float level = (at[-apart] + at[0] + at[apart]) / 3;
      if (std::isfinite(level) && level > 0) samples.push_back({level, std::abs(at[0] - level)});
    }
  }
  if (samples.size() < 60) return 0;
  std::ranges::sort(samples);
  // A low quantile, so that edges and texture do not count.
  const auto level_and_spread = [&](double from, double to) {
    const auto index = [&](double share) {
      return static_cast<std::size_t>(share * static_cast<double>(samples.size()));
    };
    std::vector<double> sizes;
    for (auto at = index(from); at < index(to); ++at) sizes.push_back(samples[at][1]);
    return std::pair<double, double>(samples[index((from + to) / 2)][0],
                                     quantile(sizes, 0.25) / 0.3186 / std::sqrt(2.0 / 3));
  };
  const auto [dim, dim_spread] = level_and_spread(0.05, 0.35);
  const auto [bright, bright_spread] = level_and_spread(0.6, 0.9);
  return std::sqrt(std::max(0.0, square(bright_spread) - square(dim_spread)) /
                   std::max(square(bright) - square(dim), 0.1 * square(bright)));
}

at::Tensor despeckled_planes(Layers& layers, const MtrdsShape& shape, const at::Tensor& planes, const at::Tensor& guide,
                             const at::Tensor& contrast) {
  // Relative to the light around each pixel, so that neither the unit nor the brightness matters.
  const auto level_of = [](const at::Tensor& light) {
    const auto coarse = at::avg_pool2d(at::avg_pool2d(light.abs(), 4, 4, 0, true), 3, 1, 1, false, false);
    return resized(coarse, light.size(2), light.size(3)) + 1e-30;
  };
  const auto level = level_of(planes);
  const auto input = at::cat(
      {planes / level - 1, (guide / level_of(guide) - 1).expand_as(planes), (2 * contrast).expand_as(planes)}, 1);
  return (mtrds(layers, shape, input, 1) + 1) * level;
}

}  // namespace spi
