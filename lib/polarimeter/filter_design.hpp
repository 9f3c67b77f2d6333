#pragma once

#include "optics/mosaic_pattern.hpp"
#include "polarimeter/carrier_filter.hpp"

namespace spi {

enum class Demosaicing { carriers, bilinear, superpixel };

/// From a mosaic of one colour to S0, S1 and S2.
CarrierFilter polarization_filter(const MosaicPattern& pattern, Demosaicing method);

/// From a colour mosaic to a polarization mosaic in each of R, G and B. It mixes only pixels of one angle.
CarrierFilter color_filter(const MosaicPattern& pattern, Demosaicing method);

/// What a pixel behind this angle adds to S0, S1 and S2, among four of all angles.
std::array<float, 3> stokes_shares(int angle_deg);

}  // namespace spi
