#include "demod/prior/steady_state.hpp"

#include <algorithm>

#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"

namespace spi {

SteadyState::SteadyState(const Spectra& spectra, const Matrix& intensity_prior, Vector reading, double pixels,
                         const Vector& stokes)
    : positions_(positions_of(spectra.nm)), reading_(std::move(reading)) {
  const double share = reading_.squaredNorm() / (spectra.factor.squaredNorm() + spectra.floor);
  intensity_prior_ = share * intensity_prior;
  noise_ = share * spectra.floor + 1 / pixels;
  const Matrix components = stokes.reshaped(reading_.size(), 4);
  state_ = components.rightCols(3).transpose() * components.col(0) / (components.col(0).squaredNorm() + 1e-200);
}

PlateVote SteadyState::vote(const Matrix& rows, const std::vector<Matrix>& slopes) {
  constexpr int turnings = 6;  // a slope and a bend for each of S1..S3
  const auto plates = std::ssize(slopes);
  const Vector modulation = rows.col(0) + rows.rightCols(3) * state_;
  Matrix covariance = modulation.asDiagonal() * intensity_prior_ * modulation.asDiagonal();
  covariance.diagonal().array() += noise_;
  const Cholesky factor(covariance);
  const Vector intensity = intensity_prior_ * modulation.cwiseProduct(Vector(factor.solve(reading_)));

  const Matrix steady = intensity.asDiagonal() * rows.rightCols(3);
  Matrix columns(rows.rows(), 3 + turnings + plates + 1);
  columns.leftCols(3 + turnings) << steady, positions_.asDiagonal() * steady,
      positions_.cwiseAbs2().asDiagonal() * steady;
  for (Index plate = 0; plate < plates; ++plate)
    columns.col(3 + turnings + plate) = intensity.cwiseProduct(slopes[plate].rightCols(3) * state_);
  columns.rightCols(1) = reading_;
  columns = factor.whiten(columns);

  // Least squares for the state, and then what is left of every other column.
  const auto fit = [](const Matrix& inputs, const Matrix& outputs) {
    return Cholesky(inputs.transpose() * inputs + Matrix::Identity(inputs.cols(), inputs.cols()))
        .solve(inputs.transpose() * outputs);
  };
  const Matrix by_state = fit(columns.leftCols(3), columns);
  const double strength = (columns.leftCols(3) * state_).squaredNorm();
  state_ += by_state.rightCols(1);
  columns -= columns.leftCols(3) * by_state;
  const Matrix turns = columns.middleCols(3, turnings);
  const double turning = (turns * fit(turns, columns.rightCols(1))).squaredNorm();
  // Polarization that is not well above its own error is S0's roughness, and no evidence.
  // Turning beyond chance counts several times over, since the one direction that mimics a plate cannot be seen.
  const double weight = strength / (strength + 25) / (1 + turning / 3 + 1.5 * std::max(0.0, turning - 2 * turnings));
  const Matrix effects = columns.middleCols(3 + turnings, plates);
  return {weight * effects.transpose() * effects, weight * effects.transpose() * columns.rightCols(1)};
}

}  // namespace spi
