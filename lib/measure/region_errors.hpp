#pragma once

#include "cube/frame.hpp"
#include "cube/region.hpp"

namespace spi {

/// For each band, the error of a region's mean Stokes vector: the RMS length of that in (S1, S2, S3) / S0. Noise
/// averages out over the pixels that do not share it, and the rest not at all. NaN for a cube without error bars.
std::vector<double> region_errors(const Frame& stokes, const Box& box);

}  // namespace spi
