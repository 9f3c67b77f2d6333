#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cube/frame.hpp"

namespace spi {

/// Named figures, in a fixed order. NaN where one does not apply.
using Scores = std::vector<std::pair<std::string, double>>;

/// PSNR, SSIM, PCC and MSE over the values that are finite in both, and the share of such values. Stokes cubes add the
/// RMSE of S0..S3, AoLP, DoLP, DoCP and DoP, with NaN for what the result's optics did not measure. A `peak` of 0 takes
/// the truth's largest value.
Scores score(const Frame& result, const Frame& truth, double peak);

}  // namespace spi
