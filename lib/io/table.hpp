#pragma once

#include <string>
#include <vector>

#include "io/files.hpp"

namespace spi {

struct Table {
  std::vector<std::string> names;  // lower-case, one for each column; empty without a header
  std::vector<std::vector<double>> columns;
};

/// Reads columns of numbers as spreadsheets and spectrometers save them: between commas, semicolons, tabs or spaces,
/// with a decimal point or comma, below any titles and above any footer. An empty cell is NaN.
Table read_table(const Path& path);

}  // namespace spi
