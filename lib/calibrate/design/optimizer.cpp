#include "calibrate/design/optimizer.hpp"

#include <cmath>
#include <tuple>

namespace spi {
namespace {

constexpr double thickest_plates_mm = 100;
constexpr double usual_tolerance = 0.03;

// The search starts from the thickest plates that the bands can sample, and thins them step by step.
constexpr double thinning = 0.8;
constexpr int thinnings = 12;
constexpr double hopeless_ratio = 1.5;     // to the best error, past which thinner plates only get worse
constexpr double even_carriers = 1 / 3.0;  // the first plate's share that spaces the three carriers evenly

/// To three digits, and never up, so that they stay sampled.
double rounded(double mm) {
  const double unit = std::pow(10, std::floor(std::log10(mm)) - 2);
  return std::floor(mm / unit) * unit;
}

}  // namespace

std::vector<Retarder> best_plates(int count, const Material& material, const Polarizer& polarizer,
                                  const PaintTrial& trial) {
  const auto plates_of = [&](double total_mm, double first_share) {
    const auto plate = [&](double degrees, double share) {
      const double mm = rounded(share * total_mm);
      return Retarder{polarizer.angle_deg + degrees, &material, mm, usual_tolerance * mm};
    };
    return count == 1 ? std::vector{plate(45, 1)} : std::vector{plate(0, first_share), plate(45, 1 - first_share)};
  };
  const double thickest = std::min(thickest_plates_mm, 1 / trial.undersampling({{{0, &material, 1}}}));
  double best_total = thickest;
  double best_share = even_carriers;
  double least = INFINITY;
  const auto attempt = [&](double total_mm, double first_share) {
    const double error = trial.error({plates_of(std::min(total_mm, thickest), first_share), polarizer});
    if (error < least)
      std::tie(least, best_total, best_share) = std::tuple(error, std::min(total_mm, thickest), first_share);
    return error;
  };
  for (int step = 0; step < thinnings; ++step) {
    if (attempt(thickest * std::pow(thinning, step), even_carriers) > hopeless_ratio * least) break;
  }
  const double coarse_total = best_total;
  for (const double factor : {std::sqrt(thinning), 1.0, 1 / std::sqrt(thinning)}) {
    if (count == 1) attempt(coarse_total * factor, 1);
    // A thicker first plate puts the carriers in another order.
    for (const double share : {0.28, even_carriers, 0.38, 0.75}) {
      if (count == 2) attempt(coarse_total * factor, share);
    }
  }
  return plates_of(best_total, best_share);
}

}  // namespace spi
