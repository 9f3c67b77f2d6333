#pragma once

#include "cube/frame.hpp"
#include "cube/region.hpp"
#include "optics/quantity.hpp"

namespace spi {

/// A region's Stokes vector in each band, over the pixels where all of it is known.
struct RegionMeans {
  std::array<std::vector<double>, 4> means;    // NaN for a component that the stream lacks, or without a valid pixel
  std::array<std::vector<double>, 4> spreads;  // standard deviations over the pixels
  std::vector<double> valid;
  std::vector<double> errors;  // of the mean vector, as in `ErrorBars`

  /// Of the mean vector; NaN if the optics did not measure it.
  std::vector<double> curve(Quantity quantity, const Format& stokes) const;

  /// One standard deviation of a degree or of AoLP, or for S1..S3 of their ratio to S0.
  std::vector<double> errors_of(Quantity quantity, const Format& stokes) const;
};

std::vector<RegionMeans> measure_regions(const Frame& stokes, const std::vector<Region>& regions);

}  // namespace spi
