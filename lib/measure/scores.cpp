#include "measure/scores.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "measure/similarity.hpp"
#include "numeric/statistics.hpp"
#include "optics/quantity.hpp"

namespace spi {
namespace {

void check_alike(const Format& result, const Format& truth) {
  const auto shape = [](const Format& format) {
    return cat(format.width, "x", format.height, " with ", format.bands, " bands and ", format.components,
               " components");
  };
  if (shape(result) != shape(truth))
    throw Error(Fault::stream, "The result is ", shape(result), ", but the truth is ", shape(truth), ".");
  for (std::size_t band = 0; band < std::min(result.wavelengths.size(), truth.wavelengths.size()); ++band) {
    if (std::abs(result.wavelengths[band] - truth.wavelengths[band]) > 0.05) {
      throw Error(Fault::stream, "Band ", band + 1, " is at ", result.wavelengths[band], " nm in the result, but at ",
                  truth.wavelengths[band], " nm in the truth.");
    }
  }
}

double peak_of(CubeView cube) {
  float peak = 0;
  for (const float value : std::span(cube.data, cube.size()))
    peak = std::isfinite(value) ? std::max(peak, std::abs(value)) : peak;
  return peak;
}

double rmse(Quantity quantity, const Frame& result, const Frame& truth) {
  const auto formula = Formula::of(quantity);
  if (standing_of(formula, result.format) == Standing::not_measured) return NAN;
  const int bands = truth.format.bands;
  const auto area = static_cast<int>(truth.cube().area());
  std::vector<std::array<double, 2>> sums(bands);  // of squares, and their number
  parallel_each(bands, [&](int band) {
    const auto values_of = [&](const Frame& frame) {
      std::array<const float*, 4> planes{};
      for (int component = 0; component < frame.format.components; ++component)
        planes[component] = frame.cube().plane(component * bands + band);
      std::vector<float> values(area);
      evaluate(formula, planes, values.data(), area);
      return values;
    };
    const auto found = values_of(result);
    const auto wanted = values_of(truth);
    for (int pixel = 0; pixel < area; ++pixel) {
      double error = found[pixel] - wanted[pixel];
      if (quantity == Quantity::aolp && std::abs(error) > 90) error = 180 - std::abs(error);
      if (std::isfinite(error)) sums[band] = {sums[band][0] + square(error), sums[band][1] + 1};
    }
  });
  std::array<double, 2> total{};
  for (const auto& sum : sums) total = {total[0] + sum[0], total[1] + sum[1]};
  return std::sqrt(total[0] / total[1]);
}

}  // namespace

Scores score(const Frame& result, const Frame& truth, double peak) {
  check_alike(result.format, truth.format);
  const auto found = result.cube();
  const auto wanted = truth.cube();
  if (peak == 0) peak = peak_of(wanted);
  std::vector<Similarity> planes(wanted.count);
  parallel_each(wanted.count, [&](int plane) {
    planes[plane].add(found.plane(plane), wanted.plane(plane), wanted.height, wanted.width, peak);
  });
  Similarity whole;
  for (const auto& plane : planes) whole += plane;

  Scores scores{{"PSNR", whole.psnr(peak)},
                {"SSIM", whole.ssim()},
                {"PCC", whole.pcc()},
                {"MSE", whole.mse()},
                {"compared", whole.count / static_cast<double>(wanted.size())}};
  if (truth.format.media != Media::stokes) return scores;
  for (const auto quantity : {Quantity::s0, Quantity::s1, Quantity::s2, Quantity::s3, Quantity::aolp, Quantity::dolp,
                              Quantity::docp, Quantity::dop}) {
    scores.emplace_back(cat("RMSE_", info_of(quantity).title), rmse(quantity, result, truth));
  }
  return scores;
}

}  // namespace spi
