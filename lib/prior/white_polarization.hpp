#pragma once

#include "base/job.hpp"
#include "optics/modulator.hpp"

namespace spi {

/// A white board, or its lamp, may be polarized. Then its spectrum has fringes, and dividing by them would write the
/// opposite polarization into every result.
struct WhitePolarization {
  /// `spectrum` is the white's mean reading in each band; 0 where there is none.
  WhitePolarization(const Modulator& modulator, const Bands& bands, const Vector& spectrum, const Job& job);

  /// What each band reads of this white if its S0 is 1: the factor that puts the fringes back.
  Vector readings;
  double degree = 0;
  /// The lamp's lines could hide a degree of 0.05 or more.
  bool doubtful = false;
};

inline constexpr const char* doubtful_white_warning =
    "The white reference's spectrum is too rough to tell whether it is polarized, and any polarization of it stays in "
    "the results. Use a smooth lamp, or a white that is known to be unpolarized.";

}  // namespace spi
