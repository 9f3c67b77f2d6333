#pragma once

#include "measure/region_means.hpp"

namespace spi {

/// A region's numbers, each with a value for every band.
using Columns = std::vector<std::pair<std::string, std::vector<double>>>;
Columns columns_of(const RegionMeans& region, const Format& stokes);

/// The stream's notes, and which columns rest on an assumption.
std::string remarks_on(const Format& stokes);

std::string csv_header(const Columns& columns);
std::string csv_rows(const Frame& stokes, const std::string& region, const Columns& columns);

}  // namespace spi
