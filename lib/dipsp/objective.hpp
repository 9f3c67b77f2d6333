#pragma once

#include "dipsp/samples.hpp"

namespace spi {

/// The paper's Eq. 13: how far the readings of an estimate, through optics that may move a little, are from the data.
class Objective {
 public:
  Objective(const FitTask& task, int channels, at::Device device);

  /// The same, for one band alone.
  Objective of_band(int band) const;

  /// The mean squared error of a pixel's readings, but for a constant. `output` is the network's,
  /// [crop][channel][y][x].
  at::Tensor loss(const Batch& batch, const at::Tensor& output, const at::Tensor& plate_shifts) const;

  /// The predicted and the measured readings, as [band][pixel].
  std::pair<at::Tensor, at::Tensor> readings(const Batch& batch, const at::Tensor& output) const;

  /// What one unit of each of the network's outputs adds to the Stokes spectra.
  const at::Tensor& basis() const { return basis_; }

 private:
  Objective() = default;
  void compress();

  at::Tensor basis_;
  // Band by output or by score: the readings of the correction, the start, each plate's shift, and the data.
  at::Tensor of_output_;
  at::Tensor of_start_;
  std::vector<at::Tensor> of_plates_;
  at::Tensor of_data_;
  double pixels_ = 1;

  // Products of those, so that a step never touches the bands.
  at::Tensor output_gram_;
  at::Tensor cross_;
  at::Tensor plate_cross_;
};

}  // namespace spi
