#pragma once

#include "demod/prior/spectral_prior.hpp"
#include "plates/band_groups.hpp"

namespace spi {

struct Thickness {
  double mm;
  double uncertainty_mm;  // one standard deviation; infinite where the scene cannot tell
};

/// A frame's evidence about the plates, copied so that a search can outlive the frame.
struct Evidence {
  Spectra spectra;
  Matrix typical;  // readings divided by their noise, one cluster to a column
  Vector pixels;   // in each cluster
};

/// The thicknesses, each within its tolerance, at which the scene's polarization varies least along the spectrum. A
/// plate keeps its thickness where the evidence against that is weak.
std::vector<Thickness> search_plates(const Modulator& nominal, const BandGroups& groups, const Evidence& evidence,
                                     const Job& job);

/// How the rows change with each millimetre of one plate.
Matrix rows_per_mm(const Modulator& modulator, std::size_t plate, const BandGroups& groups);

/// Up to this error in retardance, in radians, a thickness counts as known. It turns an angle by at most 3°.
inline constexpr double known_phase = 0.1;

}  // namespace spi
