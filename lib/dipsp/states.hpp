#pragma once

#include "dipsp/task.hpp"
#include "nn/tensor.hpp"

namespace spi {

/// Some pixels of a task, as [pixel][coefficient].
struct PixelBatch {
  /// With the coefficients of `terms` terms, from `first_term` on.
  PixelBatch(const FitTask& task, const at::Tensor& indices, int first_term, int terms, at::Device device);

  at::Tensor coefficients;
  at::Tensor variances;
  at::Tensor gloss;
  at::Tensor noise_share;  // [pixel][1], as is the next
  at::Tensor valid;
  at::Tensor moments;  // whose weighted sums give every distance and every mean
};

/// A dictionary of polarization spectra. Each is shared by many pixels, whatever their paint: a state of the body, and
/// a sheen whose share of the light grows where the paint is dark.
class States {
 public:
  static constexpr int count = 96;

  /// Seeded far apart among these pixels.
  States(const PixelBatch& pixels, int seed);

  /// From pixels' shares in each state, [pixel][state].
  States(const PixelBatch& pixels, const at::Tensor& shares);

  /// The log-likelihood of each pixel under each state, and last under none of them.
  at::Tensor likelihoods(const PixelBatch& pixels) const;

  /// Moves toward the means of these pixels, by `rate`.
  void learn(const PixelBatch& pixels, const at::Tensor& shares, double rate);

  struct Estimate {
    at::Tensor coefficients;
    at::Tensor variances;
  };

  /// The posterior mean and variance of each pixel. The last of its shares is that in no state.
  Estimate estimate(const PixelBatch& pixels, const at::Tensor& shares) const;

 private:
  at::Tensor sums_;  // [state][moment], for one pixel in the mean
  at::Tensor body_;  // [state][coefficient], as are the next two
  at::Tensor sheen_;
  at::Tensor variances_;
};

}  // namespace spi
