#pragma once

#include <optional>

#include "optics/lines.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {

struct Peak {
  double place;
  double width;  // at half its height, in places
  double height;
};

/// The highest that stand clear of the noise and of their neighbours, and whose sides are both in the spectrum.
std::vector<Peak> find_peaks(const Spectrum& spectrum);

/// One capture's peaks, and the lines that are said to be in it.
struct Sighting {
  std::vector<Peak> peaks;
  std::vector<Line> lines;
};

struct Identified {
  std::size_t sighting;
  Peak peak;
  Line line;
};

/// Which peak is which line, by the smooth map from place to wavelength that explains the most. `direction` is 1 where
/// wavelengths are known to rise with the place, −1 where they fall, and 0 otherwise. Nothing if two maps do as well.
std::optional<std::vector<Identified>> identify(const std::vector<Sighting>& sightings, int length, int direction);

}  // namespace spi
