#include "plates/plate_fit.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "numeric/kernels.hpp"
#include "numeric/least_squares.hpp"

namespace spi {
namespace {

/// The unknowns are each plate's retardance and each angle, the polarizer's last, in radians off the nominal; the
/// leakage; and the logarithms of the exposures.
class Model {
 public:
  Model(const Modulator& nominal, const StateSpectra& spectra)
      : nominal_(nominal),
        spectra_(spectra),
        plates_(std::ssize(nominal.retarders)),
        drift_(powers_of(positions_of(spectra.bands.nm), 2)) {
    const auto linear = [&](Index capture) { return spectra.states.col(capture).segment(1, 2).norm() > 0.999; };
    // Captures through the same optics as the first share its spectrum.
    for (Index capture = 1; capture < spectra.values.cols(); ++capture)
      terms_.push_back(linear(capture) && linear(0) ? 1 : 3);
    const Vector means = spectra.values.colwise().mean();
    relative_ = spectra.values * means.cwiseInverse().asDiagonal();
    const Vector lamp = relative_.rowwise().mean();
    weights_ = (lamp.array() + 0.2 * lamp.maxCoeff()).inverse();
  }

  Index optical() const { return 2 * plates_ + 2; }
  Index count() const { return optical() + std::accumulate(terms_.begin(), terms_.end(), 0); }
  double middle_nm() const { return spectra_.bands.nm.mean(); }

  Modulator modulator(const Vector& unknowns) const {
    auto result = with_phase_errors(nominal_, unknowns.head(plates_), middle_nm());
    for (Index index = 0; index < plates_; ++index) {
      auto& plate = result.retarders[index];
      if (!plate.material) plate.retardance_waves += unknowns[index] / (2 * std::numbers::pi);
      plate.angle_deg += unknowns[plates_ + index] / radians(1);
    }
    result.polarizer.angle_deg += unknowns[2 * plates_] / radians(1);
    result.polarizer.min_transmittance += unknowns[2 * plates_ + 1] * result.polarizer.max_transmittance;
    return result;
  }

  Matrix ideal(const Vector& unknowns) const {
    return modulator(unknowns).measurement_matrix(spectra_.bands) * spectra_.states;
  }

  /// With the exposures that give each capture its mean.
  Matrix exposures(const Vector& unknowns, const Matrix& ideal) const {
    Matrix result = Vector::Ones(ideal.rows()) * ideal.colwise().mean().cwiseMax(1e-3).cwiseInverse();
    for (Index capture = 1, at = optical(); capture < result.cols(); at += terms_[capture++ - 1])
      result.col(capture).array() *=
          (drift_.leftCols(terms_[capture - 1]) * unknowns.segment(at, terms_[capture - 1])).array().exp();
    return result;
  }

  /// In each band, the brightness that fits best.
  Vector lamp(const Matrix& exposed) const {
    return exposed.cwiseProduct(relative_).rowwise().sum().cwiseQuotient(
        (exposed.rowwise().squaredNorm().array() + 1e-12).matrix());
  }

  Vector residuals(const Vector& unknowns, const Matrix& ideal) const {
    const Matrix exposed = ideal.cwiseProduct(exposures(unknowns, ideal));
    return (weights_.asDiagonal() * (relative_ - lamp(exposed).asDiagonal() * exposed)).reshaped();
  }

  Solution solve(const Vector& start, int steps) const {
    // Most unknowns are exposures, which leave the optics as they are.
    Vector last;
    Matrix kept;
    return least_squares(
        [&](const Vector& unknowns) {
          if (last.size() == 0 || last != unknowns.head(optical())) kept = ideal(unknowns);
          last = unknowns.head(optical());
          return residuals(unknowns, kept);
        },
        start, steps);
  }

  const Matrix& relative() const { return relative_; }

 private:
  const Modulator& nominal_;
  const StateSpectra& spectra_;
  Index plates_;
  Matrix drift_;
  std::vector<int> terms_;  // of each capture but the first
  Matrix relative_;
  Vector weights_;
};

/// Half a wave of error looks like other optics, so descent starts from the best few of a grid.
Solution search(const Model& model, const Modulator& nominal) {
  constexpr double least_tolerance = 0.08;
  constexpr int starts = 6;
  Vector reach(nominal.retarders.size());
  for (Index index = 0; index < reach.size(); ++index) {
    const auto& plate = nominal.retarders[index];
    reach[index] =
        std::max(plate.tolerance_mm, least_tolerance * plate.thickness_mm) * phase_per_mm(plate, model.middle_nm());
  }
  auto trials = grid_within(reach, 0.7, 4000);
  std::vector<std::pair<double, int>> costs(trials.size());
  parallel_each(static_cast<int>(trials.size()), [&](int trial) {
    trials[trial].conservativeResizeLike(Vector::Zero(model.count()));
    costs[trial] = {model.residuals(trials[trial], model.ideal(trials[trial])).squaredNorm(), trial};
  });
  std::ranges::sort(costs);
  std::vector<Solution> solutions(std::min<std::size_t>(starts, costs.size()));
  parallel_each(static_cast<int>(solutions.size()),
                [&](int start) { solutions[start] = model.solve(trials[costs[start].second], 8); });
  return model.solve(
      std::ranges::min(solutions, {}, [](const Solution& each) { return each.residuals.squaredNorm(); }).values, 40);
}

}  // namespace

PlateFit::PlateFit(const Modulator& nominal, const StateSpectra& spectra) {
  const Model model(nominal, spectra);
  const auto solution = search(model, nominal);
  modulator = model.modulator(solution.values);
  predicted = model.ideal(solution.values);
  exposures = model.exposures(solution.values, predicted);
  const Vector lamp = model.lamp(predicted.cwiseProduct(exposures));
  measured = lamp.cwiseInverse().asDiagonal() * model.relative().cwiseQuotient(exposures);
  exposures = exposures * spectra.values.colwise().mean().asDiagonal();
  const Matrix missed = lamp.asDiagonal() * (measured - predicted);
  residual = missed.norm() / std::sqrt(missed.cols()) / lamp.norm() / modulator.polarizer.row()[0];

  // The lamp takes one capture's worth of freedom. No fit is known better than its model holds.
  const auto captures = static_cast<double>(spectra.values.cols());
  const Vector deviations = (solution.deviations() * std::sqrt(captures / (captures - 1)))
                                .cwiseMax(1e-4 * solution.covariance.diagonal().cwiseSqrt());
  const auto plates = std::ssize(modulator.retarders);
  for (Index plate = 0; plate < plates; ++plate)
    retardance_shares.push_back(deviations[plate] /
                                (2 * std::numbers::pi * modulator.retarders[plate].waves(model.middle_nm())));
  for (Index angle = 0; angle <= plates; ++angle) angles_deg.push_back(deviations[plates + angle] / radians(1));
  leakage = deviations[2 * plates + 1];
}

}  // namespace spi
