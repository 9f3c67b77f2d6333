#include "optics/material.hpp"

#include <cmath>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

// From the refractiveindex.info database (CC0): Ghosh 1999 for quartz and calcite, Dodge 1984 for MgF2, and Malitson
// and Dodge 1972 for sapphire.
constexpr std::array<Material, 4> crystals{{
    {"quartz",
     {0.28604141, {{{1.07044083, 1.00585997e-2}, {1.10202242, 100}}}},
     {0.28851804, {{{1.09509924, 1.02101864e-2}, {1.15662475, 100}}}}},
    {"calcite",
     {0.73358749, {{{0.96464345, 1.94325203e-2}, {1.82831454, 120}}}},
     {0.35859695, {{{0.82427830, 1.06689543e-2}, {0.14429128, 120}}}}},
    {"mgf2",
     {0, {{{0.48755108, square(0.04338408)}, {0.39875031, square(0.09461442)}, {2.3120353, square(23.793604)}}}},
     {0, {{{0.41344023, square(0.03684262)}, {0.50497499, square(0.09076162)}, {2.4904862, square(23.771995)}}}}},
    {"sapphire",
     {0, {{{1.4313493, square(0.0726631)}, {0.65054713, square(0.1193242)}, {5.3414021, square(18.028251)}}}},
     {0, {{{1.5039759, square(0.0740288)}, {0.55069141, square(0.1216529)}, {6.5927379, square(20.072248)}}}}},
}};

}  // namespace

double Sellmeier::index(double nm) const {
  const double um2 = square(nm / 1000);
  double sum = 1 + a;
  for (const auto& [b, c] : terms) sum += b * um2 / (um2 - c);
  return std::sqrt(sum);
}

double Material::birefringence(double nm) const { return std::abs(extraordinary.index(nm) - ordinary.index(nm)); }

std::span<const Material> materials() { return crystals; }

}  // namespace spi
