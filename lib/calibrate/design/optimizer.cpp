#include "calibrate/design/optimizer.hpp"

#include "base/parallel.hpp"
#include "demod/noise/reading_covariance.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"
#include "numeric/statistics.hpp"
#include "optics/unseen.hpp"

namespace spi {
namespace {

/// A spectrometer of at most some dozens of bands, and the scenes that it is to see.
class Judge {
 public:
  Judge(const Sampled& sampled, double noise) {
    constexpr Index most_bands = 160;
    const auto& all = sampled.bands;
    const double span = all.nm.maxCoeff() - all.nm.minCoeff();
    const auto samples = std::max<Index>(8, std::lround(span / sampled.step_nm.mean()) + 1);
    const auto count = std::min(samples, most_bands);
    const auto chosen =
        Eigen::ArrayXd::LinSpaced(count, 0, static_cast<double>(all.count() - 1)).round().cast<Index>().eval();
    bands_ = {all.nm(chosen), all.fwhm(chosen)};
    step_nm_ = span / static_cast<double>(count - 1);
    variance_ = square(noise) * static_cast<double>(count) / static_cast<double>(samples);
    const Vector at = positions_of(bands_.nm);
    intensity_ =
        rbf_kernel(at, 1) + 0.03 * rbf_kernel(at, 0.2) + 0.002 * rbf_kernel(at, 0.07) + 1e-4 * rbf_kernel(at, 0.025);
    polarized_ = 0.1 * intensity_.cwiseProduct(rbf_kernel(at, 1));
  }

  /// The fastest fringe keeps three samples, so that interpolation and calibration can follow it.
  double fastest_frequency() const { return 1 / (3 * step_nm_); }
  double shortest() const { return bands_.nm.minCoeff(); }

  /// Over the `rank` best seen directions.
  double error(const Modulator& modulator, Index rank) const {
    const Matrix rows = modulator.measurement_matrix(bands_);
    Matrix covariance = reading_covariance(rows, rows, intensity_, polarized_);
    covariance.diagonal().array() += variance_;
    const Cholesky readings(covariance);
    const Matrix seen = eigen_decomposition(rows.transpose() * rows).vectors.leftCols(rank);
    double sum = 0;
    for (Index index = 0; index < rank; ++index) {
      const Eigen::Vector4d direction = seen.col(index);
      const Matrix shared = rows.col(0).asDiagonal() * intensity_ * direction[0] +
                            (rows.rightCols(3) * direction.tail(3)).asDiagonal() * polarized_;
      sum += square(direction[0]) * intensity_.trace() + direction.tail(3).squaredNorm() * polarized_.trace() -
             readings.whiten(shared).squaredNorm();
    }
    return std::sqrt(std::max(0.0, sum) / static_cast<double>(rank * rows.rows()));
  }

 private:
  Bands bands_;
  double step_nm_;
  double variance_;
  Matrix intensity_;
  Matrix polarized_;
};

using Plates = std::vector<Retarder>;

std::vector<Plates> first_trials(int count, const Material& material, double polarizer_deg, double thickest_mm) {
  std::vector<Plates> trials;
  for (int step = 0; step < 16; ++step) {
    const double total = thickest_mm * std::pow(0.85, step);
    if (count == 1) trials.push_back({{polarizer_deg + 45, &material, total}});
    for (const double share : {1 / 4.0, 1 / 3.0, 0.4, 2 / 3.0, 3 / 4.0}) {
      if (count == 2)
        trials.push_back(
            {{polarizer_deg, &material, share * total}, {polarizer_deg + 45, &material, (1 - share) * total}});
    }
  }
  return trials;
}

/// With one thickness or angle a little different. Turning the first of two plates with the scene changes nothing.
std::vector<Plates> neighbours(const Plates& plates, double step) {
  std::vector<Plates> trials{plates};
  for (std::size_t plate = 0; plate < plates.size(); ++plate) {
    for (const double sign : {-1, 1}) {
      trials.emplace_back(plates)[plate].thickness_mm *= std::exp(sign * step);
      auto& turned = trials.emplace_back(plates);
      for (std::size_t before = 0; before <= plate; ++before) turned[before].angle_deg += 50 * sign * step;
    }
  }
  return trials;
}

}  // namespace

double expected_error(const Modulator& modulator, const Sampled& sampled, double noise) {
  return Judge(sampled, noise)
      .error(modulator, 4 - std::ssize(unseen_directions(modulator.measurement_matrix(sampled.bands))));
}

Plates best_plates(int count, const Material& material, const Polarizer& polarizer, const Sampled& sampled,
                   double noise) {
  const Judge judge(sampled, noise);
  const double thickest =
      std::min(100.0, judge.fastest_frequency() / Modulator{{{0, &material, 1}}}.fringe_frequency(judge.shortest()));
  const auto best_of = [&](const std::vector<Plates>& trials) {
    Vector errors(trials.size());
    parallel_each(static_cast<int>(trials.size()), [&](int index) {
      const Modulator modulator{trials[index], polarizer};
      const bool sampled_well = modulator.fringe_frequency(judge.shortest()) < 1.0001 * judge.fastest_frequency();
      errors[index] = sampled_well ? judge.error(modulator, 2 + count) : INFINITY;
    });
    errors[0] *= 1 - 1e-4;  // a step must be worth taking
    Index best = 0;
    errors.minCoeff(&best);
    return best;
  };
  auto trials = first_trials(count, material, polarizer.angle_deg, thickest);
  auto plates = trials[best_of(trials)];
  for (const double step : {0.08, 0.04, 0.02, 0.01}) {
    for (int round = 0; round < 12; ++round) {
      trials = neighbours(plates, step);
      const auto best = best_of(trials);
      if (best == 0) break;
      plates = trials[best];
    }
  }
  for (auto& plate : plates) {
    const double unit = std::pow(10, std::floor(std::log10(plate.thickness_mm)) - 2);
    plate.thickness_mm = std::floor(plate.thickness_mm / unit) * unit;
    plate.tolerance_mm = 0.03 * plate.thickness_mm;
  }
  return plates;
}

}  // namespace spi
