#include "sim/lamp.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

struct Peak {
  double height;
  double nm;
  double sigma_nm;
};

double sum_of(std::initializer_list<Peak> peaks, double nm) {
  double sum = 0;
  for (const auto& peak : peaks) sum += peak.height * std::exp(-square((nm - peak.nm) / peak.sigma_nm) / 2);
  return sum;
}

/// Planck's law, relative to its peak.
double black_body(double kelvin, double nm) {
  constexpr double second_radiation_constant = 1.4388e7;  // nm K
  constexpr double wien_constant = 2.8978e6;
  const auto at = [&](double own) {
    return std::pow(own, -5) / std::expm1(second_radiation_constant / (own * kelvin));
  };
  return at(nm) / at(wien_constant / kelvin);
}

}  // namespace

double radiance(Lamp lamp, double nm) {
  constexpr double glow = 0.002;  // of a phosphor's tails
  switch (lamp) {
    case Lamp::halogen:
      return black_body(3000, nm);
    case Lamp::daylight:  // Fraunhofer's G, F, b, D and C lines, and the bands of oxygen and water
      return black_body(5800, nm) * (1 - sum_of({{0.3, 392, 8},
                                                 {0.2, 431, 4},
                                                 {0.12, 486, 3},
                                                 {0.1, 517, 4},
                                                 {0.08, 589, 3},
                                                 {0.1, 656, 2},
                                                 {0.17, 688, 3},
                                                 {0.2, 722, 7},
                                                 {0.55, 762, 3},
                                                 {0.22, 820, 8},
                                                 {0.6, 940, 20}},
                                                nm));
    case Lamp::led:  // a blue diode and its phosphors
      return glow + sum_of({{0.9, 450, 9}, {0.12, 472, 14}, {0.5, 545, 42}, {0.42, 610, 45}}, nm);
    case Lamp::fluorescent:  // mercury's lines and the bands of a triphosphor tube
      return glow + sum_of({{0.15, 580, 85},
                            {0.2, 405, 3},
                            {0.5, 436, 3},
                            {0.3, 488, 6},
                            {0.85, 545, 4},
                            {0.3, 586, 6},
                            {0.8, 611, 4},
                            {0.1, 709, 4}},
                           nm);
    default:
      return 1;
  }
}

}  // namespace spi
