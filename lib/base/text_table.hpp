#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace spi {

/// Rows of text, the first of them the header.
struct TextTable {
  std::vector<std::vector<std::string>> rows;

  /// With so many digits after the point; "-" for NaN.
  static std::string fixed(double value, int digits) {
    return std::isnan(value) ? "-" : cat(std::fixed, std::setprecision(digits), value);
  }

  static std::string csv_cell(const std::string& text) {
    return text.find_first_of(",\"\r\n") == std::string::npos ? text : cat(std::quoted(text, '"', '"'));
  }

  std::string csv() const {
    std::string text;
    for (auto row : rows) {
      std::ranges::transform(row, row.begin(), csv_cell);
      text += join(row, ",") + "\n";
    }
    return text;
  }

  /// Aligned, and valid Markdown.
  std::string aligned() const {
    std::vector<std::size_t> widths(rows.front().size());
    for (const auto& row : rows)
      std::ranges::transform(row, widths, widths.begin(),
                             [](const std::string& cell, std::size_t width) { return std::max(cell.size(), width); });
    std::string text;
    const auto add = [&](const std::vector<std::string>& row, char fill) {
      for (std::size_t column = 0; column < row.size(); ++column)
        text += "| " + row[column] + std::string(widths[column] - row[column].size(), fill) + " ";
      text += "|\n";
    };
    for (const auto& row : rows) {
      add(row, ' ');
      if (&row == &rows.front()) add(std::vector<std::string>(widths.size()), '-');
    }
    return text;
  }
};

}  // namespace spi
