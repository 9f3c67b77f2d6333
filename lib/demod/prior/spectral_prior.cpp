#include "demod/prior/spectral_prior.hpp"

#include <algorithm>
#include <cmath>

#include "demod/noise/reading_covariance.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rbf_kernel.hpp"

namespace spi {
namespace {

/// Covariances, each with a weight to be learned.
struct Mixture {
  std::vector<Matrix> terms;
  std::vector<double> weights;

  void add(Matrix term, double weight) {
    terms.push_back(std::move(term));
    weights.push_back(weight);
  }

  Matrix sum() const {
    Matrix total = weights[0] * terms[0];
    for (std::size_t term = 1; term < terms.size(); ++term) total += weights[term] * terms[term];
    return total;
  }

  /// Grows each weight by the ratio of the power seen along its term to the power expected there.
  void update(const Matrix& seen, const Matrix& expected) {
    for (std::size_t term = 0; term < terms.size(); ++term) {
      const double ratio =
          (terms[term].cwiseProduct(seen).sum() + 1e-200) / (terms[term].cwiseProduct(expected).sum() + 1e-200);
      weights[term] = std::max(weights[term] * std::pow(std::clamp(ratio, 1e-3, 1e3), 0.7), 1e-30);
    }
  }
};

Matrix with_floor(Matrix covariance, const Spectra& spectra) {
  covariance.diagonal().array() += spectra.floor;
  return covariance;
}

/// Raises the likelihood of `intensity` and of `variation` ⊙ `envelope`.
void fit_weights(const Spectra& spectra, const Matrix& rows, const Matrix& envelope, int steps, Mixture& intensity,
                 Mixture& variation, const Job& job) {
  const Matrix whitened = spectra.whiten(rows);
  const Matrix direct = whitened.col(0) * whitened.col(0).transpose();
  const Matrix fringed = envelope.cwiseProduct(whitened.rightCols(3) * whitened.rightCols(3).transpose());
  for (int step = 0; step < steps; ++step) {
    job.check();
    const Matrix expected =
        Cholesky(with_floor(intensity.sum().cwiseProduct(direct) + variation.sum().cwiseProduct(fringed), spectra))
            .inverse();
    const Matrix explained = expected * spectra.factor;
    const Matrix seen = explained * explained.transpose();
    intensity.update(seen.cwiseProduct(direct), expected.cwiseProduct(direct));
    variation.update(seen.cwiseProduct(fringed), expected.cwiseProduct(fringed));
  }
}

double leak_of(const Spectra& spectra, const Matrix& rows, const Matrix& intensity) {
  const auto bands = rows.rows();
  const Matrix filter = SpectralPrior::generic(spectra, rows)
                            .estimate(spectra, rows, spectra.whiten(rows).col(0).asDiagonal())
                            .bottomRows(3 * bands);
  return std::sqrt((filter * intensity).cwiseProduct(filter).sum() / static_cast<double>(bands) /
                   intensity_power(spectra, rows));
}

}  // namespace

double intensity_power(const Spectra& spectra, const Matrix& rows) {
  return (spectra.factor.squaredNorm() + spectra.floor) / spectra.whiten(rows).col(0).squaredNorm();
}

SpectralPrior SpectralPrior::generic(const Spectra& spectra, const Matrix& rows) {
  const Vector at = positions_of(spectra.nm);
  SpectralPrior prior;
  prior.intensity = prior.stationary =
      intensity_power(spectra, rows) * (0.2 * rbf_kernel(at, 2) + 0.8 * rbf_kernel(at, 0.8) +
                                        3.4e-3 * rbf_kernel(at, 0.095) + 2.4e-4 * rbf_kernel(at, 0.03));
  prior.variation = 0.1 * rbf_kernel(at, 1.7);
  prior.polarized = prior.intensity.cwiseProduct(prior.variation);
  return prior;
}

SpectralPrior SpectralPrior::learn(const Spectra& spectra, const Matrix& rows, int rounds, const Job& job) {
  const Vector at = positions_of(spectra.nm);
  const double power = intensity_power(spectra, rows);
  const double band_step = 2.0 / static_cast<double>(at.size());
  Mixture intensity;
  for (int octave = 0; 2 / std::pow(2.45, octave) > band_step / 5; ++octave) {
    const double length = 2 / std::pow(2.45, octave);
    intensity.add(power * rbf_kernel(at, length), 0.3 * length * length + 1e-4);
  }
  Mixture variation;
  for (const double length : {30.0, 4.0, 1.5, 0.7, 0.3, 0.12, 0.05}) {
    if (length > 2 * band_step) variation.add(rbf_kernel(at, length), 0.03 * std::pow(std::min(length, 1.0), 3));
  }

  Matrix envelope = Matrix::Constant(at.size(), at.size(), power);
  SpectralPrior prior;
  for (int round = 0; round <= rounds; ++round) {
    if (round > 0) {
      const Matrix s0 = prior.estimate(spectra, rows, spectra.factor).topRows(at.size());
      envelope = s0 * s0.transpose();
      // Among lines the first estimate of S0 is poor. Allowing for its error lets the later rounds correct it.
      if (prior.has_lines())
        envelope +=
            prior.intensity - prior.estimate(spectra, rows, spectra.whiten(rows).col(0).asDiagonal() * prior.intensity)
                                  .topRows(at.size());
      if (round == 1) {
        for (auto& weight : intensity.weights) weight *= 0.3;
        intensity.add({}, 1);
      }
      intensity.terms.back() = envelope;
    }
    fit_weights(spectra, rows, envelope, round == 0 ? 16 : 8, intensity, variation, job);
    prior.intensity = intensity.sum();
    prior.variation = variation.sum();
    prior.polarized = prior.variation.cwiseProduct(envelope);
    if (round > 0) continue;
    prior.stationary = prior.intensity;
    prior.line_leak = leak_of(spectra, rows, prior.stationary);
  }
  return prior;
}

Matrix SpectralPrior::covariance(const Spectra& spectra, const Matrix& rows) const {
  const Matrix whitened = spectra.whiten(rows);
  return with_floor(reading_covariance(whitened, whitened, intensity, polarized), spectra);
}

double SpectralPrior::cost(const Spectra& spectra, const Matrix& rows) const {
  const Cholesky factor(covariance(spectra, rows));
  return factor.log_determinant() + factor.whiten(spectra.factor).squaredNorm();
}

Matrix SpectralPrior::estimate(const Spectra& spectra, const Matrix& rows, const Matrix& readings) const {
  const Matrix whitened = spectra.whiten(rows);
  const Matrix weights = Cholesky(covariance(spectra, rows)).solve(readings);
  const auto bands = rows.rows();
  Matrix stokes(4 * bands, readings.cols());
  for (int component = 0; component < 4; ++component) {
    stokes.middleRows(component * bands, bands) =
        (component == 0 ? intensity : polarized) * (whitened.col(component).asDiagonal() * weights);
  }
  return stokes;
}

}  // namespace spi
