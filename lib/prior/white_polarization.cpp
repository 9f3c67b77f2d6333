#include "prior/white_polarization.hpp"

#include <algorithm>

#include "numeric/kernels.hpp"
#include "numeric/statistics.hpp"
#include "prior/plate_evidence.hpp"
#include "prior/scene_fit.hpp"

namespace spi {
namespace {

// Standard deviations of each of a white's S1/S0..S3/S0, and of its change toward either end of the spectrum.
constexpr double white_degree = 0.3;
constexpr double white_slope = 0.05;

constexpr double faintest_white = 0.01;  // of the brightest band
constexpr double white_noise = 1e-3;     // likewise; the spectrum is a mean over the field
constexpr int least_white_bands = 12;
constexpr double doubtful_error = 0.025;

// Lines are not the Gaussian roughness that they are weighed as, and can pass for weak fringes.
constexpr double polarized_errors = 3;

/// How far each band of a log spectrum stands above a smooth lamp as a line; 0 for most.
Vector lines_in(const SpectralPrior& prior, const Vector& logs) {
  constexpr double lamp_roughness = 0.05;
  constexpr double line_medians = 4.5;  // three standard deviations
  constexpr double faintest_line = 0.01;
  constexpr int rounds = 4;
  const Matrix smooth = prior.paint_covariance(lamp_roughness, Vector::Ones(prior.bands()));
  Vector lines = Vector::Zero(prior.bands());
  double usual = 1;
  for (int round = 0; round < rounds; ++round) {
    const Vector variances = lines.array().square() + square(usual);
    const Vector above = variances.cwiseProduct(Cholesky(smooth + Matrix(variances.asDiagonal())).solve_vector(logs));
    const Eigen::ArrayXf sizes = above.cwiseAbs().cast<float>();
    usual = std::max<double>(sampled_quantile(sizes.data(), sizes.size(), 0.5), faintest_line / line_medians);
    lines = (above.array() > line_medians * usual).select(above, 0);
  }
  return lines;
}

}  // namespace

WhitePolarization::WhitePolarization(const Modulator& modulator, const Bands& bands, const Vector& spectrum,
                                     const Job& job)
    : readings(modulator.measurement_matrix(bands).col(0)) {
  std::vector<bool> empty(bands.count());
  for (Index band = 0; band < bands.count(); ++band)
    empty[band] = !(spectrum[band] > faintest_white * spectrum.maxCoeff());
  doubtful = std::count(empty.begin(), empty.end(), false) < least_white_bands;
  if (doubtful) return;

  const BandGroups groups(bands, modulator, empty);
  SpectralPrior prior(groups, modulator);
  const Vector positions = positions_of(prior.model.fine_nm());
  Matrix curves = Matrix::Zero(prior.terms(), 2);
  curves.topRows(prior.fine_basis.cols()) << white_degree * prior.fine_basis.colwise().sum().transpose(),
      white_slope * prior.fine_basis.transpose() * positions;
  prior.finishes = {prior.finish_of(curves, 1, true)};
  Observation white{groups.mean_of(spectrum), {}};
  const auto discount_lines = [&](const Vector& logs) {
    white.noise =
        white.readings.cwiseProduct(lines_in(prior, logs).cwiseMin(1)).cwiseMax(white_noise * spectrum.maxCoeff());
  };
  discount_lines((white.readings / spectrum.maxCoeff()).array().log());

  const double nm = prior.model.nm().mean();
  const Vector reach = phase_tolerances(modulator, nm);
  auto plates = modulator;
  if (reach.any()) {
    plates = with_phase_errors(modulator, PlateEvidence(prior, modulator, {white}, job).search(reach).offsets, nm);
    prior.fine_rows = prior.model.measurement_matrix(plates);
  }
  Illumination light(prior);
  // Without the fringes, fainter lines stand out.
  discount_lines(SpectrumFit(prior, light, white).solve().unsmoothed.array() - std::log(spectrum.maxCoeff()));
  const auto posterior = fit_alone(prior, white, light);
  const double error = std::sqrt(squared_error(posterior.basis, posterior.covariance).mean());
  doubtful = error > doubtful_error;
  if (posterior.mean_state().norm() < polarized_errors * error) return;

  degree = posterior.mean_state().norm();
  const Matrix states = posterior.state();
  const Matrix rows = plates.measurement_matrix(bands);
  const auto group_of = groups.group_of_each_band();
  for (Index band = 0; band < bands.count(); ++band) {
    constexpr double least_share = 1e-3;  // of an unpolarized reading, since the white is divided by this
    const Vector state = empty[band] ? Vector(posterior.mean_state()) : Vector(states.row(group_of[band]));
    readings[band] = std::max(rows(band, 0) + rows.row(band).tail(3).dot(state), least_share * rows(band, 0));
  }
}

}  // namespace spi
