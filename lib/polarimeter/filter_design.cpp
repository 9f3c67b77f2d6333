#include "polarimeter/filter_design.hpp"

namespace spi {
namespace {

using Taps = CarrierFilter::Taps;

// Each passes a constant whole, and nothing of a carrier.
constexpr Taps short_binomial{1 / 2.F, 1 / 4.F};
constexpr Taps long_binomial{6 / 16.F, 4 / 16.F, 1 / 16.F};
constexpr Taps triangle{4 / 16.F, 3 / 16.F, 2 / 16.F, 1 / 16.F};

constexpr Taps alternating(Taps taps) { return {taps[0], -taps[1], taps[2], -taps[3]}; }

/// The picture's own detail comes nearest to a carrier along the axis on which that alternates, so the filter is
/// narrower there.
void set_taps(CarrierFilter& filter, const Taps& narrow, const Taps& wide, const Taps& diagonal) {
  filter.across = {alternating(narrow), wide, alternating(diagonal)};
  filter.down = {wide, alternating(narrow), alternating(diagonal)};
  filter.radius = narrow[3] != 0 ? 3 : narrow[2] != 0 ? 2 : 1;
}

/// The sign of a carrier at a place.
float phase(int carrier, int x, int y) { return ((carrier != 1 ? x : 0) + (carrier != 0 ? y : 0)) % 2 == 0 ? 1 : -1; }

}  // namespace

std::array<float, 3> stokes_shares(int angle_deg) {
  const float sign = angle_deg < 90 ? 1 : -1;
  return {0.5F, angle_deg % 90 == 0 ? sign : 0, angle_deg % 90 == 0 ? 0 : sign};
}

CarrierFilter polarization_filter(const MosaicPattern& pattern, Demosaicing method) {
  // What each carrier's amplitude adds to S1 and S2. One carrier holds neither, only noise and the picture's detail.
  std::array<std::array<float, 3>, 3> shares{};
  for (int carrier = 0; carrier < 3; ++carrier) {
    for (int site = 0; site < 4; ++site) {
      for (int output = 1; output < 3; ++output)
        shares[carrier][output] += phase(carrier, site % 2, site / 2) * stokes_shares(pattern.angles[site])[output];
    }
  }
  CarrierFilter filter;
  const bool diagonal_is_empty = shares[2] == std::array<float, 3>{};
  if (method != Demosaicing::carriers) {
    set_taps(filter, short_binomial, short_binomial, short_binomial);
  } else if (pattern.colors) {
    set_taps(filter, triangle, long_binomial,
             diagonal_is_empty ? short_binomial : long_binomial);  // each colour is sampled more sparsely
  } else {
    set_taps(filter, long_binomial, short_binomial, diagonal_is_empty ? short_binomial : long_binomial);
  }
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      filter.weights[y][0][3][x] = 2;
      for (int carrier = 0; carrier < 3; ++carrier) {
        filter.weights[y][0][carrier][x] = -2;
        for (int output = 1; output < 3; ++output)
          filter.weights[y][output][carrier][x] = shares[carrier][output] * phase(carrier, x, y);
      }
    }
  }
  return filter;
}

CarrierFilter color_filter(const MosaicPattern& pattern, Demosaicing method) {
  CarrierFilter filter;
  filter.dilation = 2;
  const bool plain = method != Demosaicing::carriers;
  if (plain) {
    set_taps(filter, short_binomial, short_binomial, short_binomial);
  } else {
    set_taps(filter, triangle, long_binomial, short_binomial);
  }
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      // 1 in the columns, and in the rows, that hold red.
      const float sx = pattern.band_at(x, y) == 0 || pattern.band_at(x, y + 2) == 0 ? 1 : -1;
      const float sy = pattern.band_at(x, y) == 0 || pattern.band_at(x + 2, y) == 0 ? 1 : -1;
      const float both = sx * sy;
      // Both straight carriers hold (R − B) / 4, and the diagonal one (R − 2 G + B) / 4. The pixel less all three is
      // the luminance, (R + 2 G + B) / 4.
      std::array<std::array<float, 4>, 3> by_band{};
      const float straight = plain ? 1 : (1 + both) / 2;
      by_band[0] = {sx - straight, sy - straight, both - 1, 1};
      by_band[1] = {-(1 + both) / 2, -(1 + both) / 2, -both - 1, 1};
      by_band[2] = {-sx - straight, -sy - straight, both - 1, 1};
      for (int band = 0; band < 3; ++band) {
        for (int source = 0; source < 4; ++source) filter.weights[y][band][source][x] = by_band[band][source];
      }
    }
  }
  return filter;
}

}  // namespace spi
