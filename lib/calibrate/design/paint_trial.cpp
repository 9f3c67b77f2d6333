#include "calibrate/design/paint_trial.hpp"

#include "base/parallel.hpp"
#include "numeric/kernels.hpp"
#include "optics/unseen.hpp"
#include "prior/spectrum_fit.hpp"
#include "sim/paint.hpp"

namespace spi {
namespace {

constexpr Index most_trial_bands = 112;  // a fit's time grows with the cube of their number
constexpr int surface_count = 48;
constexpr std::uint32_t finish_seeds = 1000;  // apart from the paints'

enum class SurfaceKind { matte, glossy, sheet, drifting };

/// Wavelength by component.
Matrix surface_stokes(int surface, const Vector& nm, const Bands& range) {
  const auto paint = Paint::random(surface, range.nm.minCoeff(), range.nm.maxCoeff());
  const auto draw = [&](std::uint32_t index, double low, double high) {
    return drawn(finish_seeds + surface, index, low, high);
  };
  const auto kind = static_cast<SurfaceKind>(surface % 4);
  const double degree = kind == SurfaceKind::matte ? 0 : draw(0, 0.1, 0.9);
  const double latitude = kind == SurfaceKind::glossy ? 0 : draw(1, -0.7, 0.7);
  const double turn = kind == SurfaceKind::drifting ? draw(2, -1.5, 1.5) : 0;  // radians, to each end
  const Vector positions = positions_of(nm);
  Matrix stokes(nm.size(), 4);
  for (Index at = 0; at < nm.size(); ++at) {
    const double azimuth = draw(3, 0, 2 * std::numbers::pi) + turn * positions[at];
    const Eigen::RowVector4d state(1, degree * std::cos(latitude) * std::cos(azimuth),
                                   degree * std::cos(latitude) * std::sin(azimuth), degree * std::sin(latitude));
    stokes.row(at) = (kind == SurfaceKind::glossy ? draw(4, 0.02, 0.12) : paint.at(nm[at])) * state;
    if (kind == SurfaceKind::glossy) stokes(at, 0) += paint.at(nm[at]);
  }
  return stokes;
}

Matrix states_of(const Matrix& stokes, const Completion& completion) {
  const Matrix completed = stokes * completion.projection.transpose();
  constexpr double least_s0_share = 0.1;  // an assumption can take all the light from a state
  return completed.col(0).cwiseMax(least_s0_share * stokes.col(0)).cwiseInverse().asDiagonal() * completed.rightCols(3);
}

}  // namespace

PaintTrial::PaintTrial(const Sampled& sampled, double noise) {
  const auto& all = sampled.bands;
  const double span = all.nm.maxCoeff() - all.nm.minCoeff();
  constexpr Index least_samples = 8;
  const auto samples = std::max<Index>(least_samples, std::lround(span / sampled.step_nm.mean()) + 1);
  const auto count = std::min(samples, most_trial_bands);
  const auto chosen =
      Eigen::ArrayXd::LinSpaced(count, 0, static_cast<double>(all.count() - 1)).round().cast<Index>().eval();
  bands_ = {all.nm(chosen), all.fwhm(chosen)};
  step_nm_ = span / static_cast<double>(count - 1);
  noise_ = noise * std::sqrt(static_cast<double>(count) / static_cast<double>(samples)) / patch_side;
}

double PaintTrial::undersampling(const Modulator& modulator) const {
  constexpr double samples_to_a_fringe = 3;
  return samples_to_a_fringe * step_nm_ * modulator.fringe_frequency(bands_.nm.minCoeff());
}

double PaintTrial::error(const Modulator& modulator) const {
  const SpectralPrior prior(BandGroups(bands_, modulator, std::vector<bool>(bands_.count())), modulator);
  const Illumination light(prior);
  const auto completion =
      completion_for(unseen_directions(modulator.measurement_matrix(bands_)), Assumption::least_polarized);
  Vector squares(surface_count);
  parallel_each(surface_count, [&](int surface) {
    const Matrix fine = surface_stokes(surface, prior.model.fine_nm(), bands_);
    const Matrix truth = prior.model.integrate(fine);
    Observation seen{prior.model.integrate(fine.cwiseProduct(prior.fine_rows).rowwise().sum()),
                     Vector::Constant(prior.bands(), noise_ * truth.col(0).mean())};
    for (Index band = 0; band < prior.bands(); ++band)
      seen.readings[band] += seen.noise[band] * drawn(2 * finish_seeds + surface, band, -std::sqrt(3), std::sqrt(3));
    Matrix found(prior.bands(), 4);
    found << Vector::Ones(prior.bands()), SpectrumFit(prior, light, seen).solve().state();
    squares[surface] = (states_of(found, completion) - states_of(truth, completion)).rowwise().squaredNorm().mean();
  });
  return std::sqrt(squares.mean());
}

}  // namespace spi
