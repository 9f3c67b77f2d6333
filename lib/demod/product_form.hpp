#pragma once

#include "demod/problem.hpp"

namespace spi {

/// A better matrix from scores to Stokes spectra than the Wiener one, at about a second's cost.
///
/// A single pixel cannot tell its S0's fine structure from fringes. But pixels share a few S0 spectra and differ in
/// polarization, so fitting S = (a · B) × (1, s1, s2, s3) to typical pixels, with B common to all and each s smooth,
/// tells them apart. The result is regressed on the scores.
Matrix product_form_map(const Problem& problem);

}  // namespace spi
