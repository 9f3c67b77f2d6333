#pragma once

#include <string_view>
#include <vector>

namespace spi {

/// A spectral line, or the light behind a band-pass filter.
struct Line {
  double nm;
  double fwhm = 0;
};

/// From wavelengths between commas. "550/10" is 10 nm wide, and "hg" stands for a mercury lamp's lines.
std::vector<Line> parse_lines(std::string_view text);

}  // namespace spi
