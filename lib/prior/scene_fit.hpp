#pragma once

#include "base/job.hpp"
#include "prior/spectrum_fit.hpp"

namespace spi {

/// A scene's typical spectra, fitted together: they share a lamp, and their paints are alike.
struct SceneFit {
  /// `pixels` tells how many each spectrum stands for. If `thorough`, each is fitted once more, by the paints most like
  /// it.
  SceneFit(const SpectralPrior& prior, const std::vector<Observation>& spectra, const std::vector<double>& pixels,
           bool thorough, const Job& job);

  Illumination light;
  Posterior mean;  // of the mean spectrum, whose S0 is the first guess of the lamp
  std::vector<Posterior> posteriors;

  /// Where all spectra have one state, the lamp's bends pass for polarization in each. This is the variance of that.
  Vector lamp_variance;
};

/// One spectrum under a lamp that is not known, and may have lines.
Posterior fit_alone(const SpectralPrior& prior, const Observation& spectrum, Illumination& light);

/// Finds what is too sharp for any paint in a spectrum's logarithm.
class Sharpness {
 public:
  explicit Sharpness(const SpectralPrior& prior);

  Vector of(const Vector& logs) const;
  bool has_lines(const Vector& log_lamp) const;

 private:
  Cholesky covariance_;
};

}  // namespace spi
