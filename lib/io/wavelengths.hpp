#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spi {

/// A unit of wavelength, wavenumber or frequency.
struct SpectralUnit {
  double nm = 1;  // nm = this × value, or this / value
  bool reciprocal = false;

  std::vector<double> centers(std::vector<double> values) const;
  std::vector<double> widths(std::vector<double> values, const std::vector<double>& centers_nm) const;
};

/// The unit that a word of `text` names, such as "Micrometers" or "wavelength (nm)".
std::optional<SpectralUnit> unit_named_in(std::string_view text);

/// The unit named in `text`. Without one, values above 100 are nm and others are µm.
SpectralUnit unit_of(const std::vector<double>& values, std::string_view text);

struct NumberList {
  std::vector<double> values;
  std::string label;  // the column's header, if it came from a file
};

/// The numbers typed as the value of `property`, or those in the file that it names: its only row or column, or else
/// the one at `column`.
NumberList list_or_file(const std::string& value, std::string_view property, std::size_t column);

}  // namespace spi
