#include "dipsp/objective.hpp"

namespace spi {
namespace {

at::Tensor tensor_of(const PlainMatrix& matrix, at::Device device) {
  return at::from_blob(const_cast<float*>(matrix.values.data()), {matrix.rows, matrix.columns})
      .to(device, at::kFloat, false, true);
}

at::Tensor by_pixel(const at::Tensor& batch) { return batch.reshape({-1, batch.size(3)}); }
at::Tensor outputs_by_pixel(const at::Tensor& output) { return by_pixel(output.permute({0, 2, 3, 1})).to(at::kFloat); }

}  // namespace

Objective::Objective(const FitTask& task, int channels, at::Device device)
    : basis_(tensor_of(task.basis, device)), pixels_(static_cast<double>(task.scores.area())) {
  const auto through = [&](const PlainMatrix& rows, const at::Tensor& stokes) {
    return (tensor_of(rows, device).t().unsqueeze(2) * stokes.view({4, rows.rows, -1})).sum(0);
  };
  const auto per_channel = [&](const at::Tensor& per_score) {
    return at::constant_pad_nd(per_score, {0, channels - per_score.size(1)});
  };
  const auto start = per_channel(tensor_of(task.start, device));
  of_output_ = through(task.rows, basis_);
  of_start_ = through(task.rows, start);
  of_data_ = per_channel(tensor_of(task.readings, device));
  for (const auto& slope : task.plate_slopes) of_plates_.push_back(through(slope, start));
  compress();
}

Objective Objective::of_band(int band) const {
  Objective one;
  one.pixels_ = pixels_;
  one.basis_ = basis_.view({4, of_data_.size(0), -1}).select(1, band);
  one.of_output_ = of_output_.narrow(0, band, 1);
  one.of_start_ = of_start_.narrow(0, band, 1);
  one.of_data_ = of_data_.narrow(0, band, 1);
  for (const auto& plate : of_plates_) one.of_plates_.push_back(plate.narrow(0, band, 1));
  one.compress();
  return one;
}

// With r the start's residual, the error is |r + A o + Σ t G d|² for outputs o, shifts t and denoised scores d. The
// start is large and its residual small, so r is formed from d − target and from d apart: single precision then
// suffices.
void Objective::compress() {
  auto sources = of_plates_;
  sources.insert(sources.begin(), {of_data_, of_start_ - of_data_});
  const auto all = at::cat(sources, 1);
  output_gram_ = of_output_.t().mm(of_output_);
  cross_ = all.t().mm(of_output_);
  plate_cross_ = all.t().mm(all);
}

at::Tensor Objective::loss(const Batch& batch, const at::Tensor& output, const at::Tensor& plate_shifts) const {
  const auto channels = of_data_.size(1);
  const auto weight = by_pixel(batch.weight);
  const auto denoised = by_pixel(batch.denoised);
  const auto missed = denoised - by_pixel(batch.target);
  const auto outputs = outputs_by_pixel(output);
  const auto plates = plate_shifts.size(0);

  auto of_denoised = cross_.narrow(0, channels, channels);
  if (plates > 0)
    of_denoised = of_denoised + (cross_.narrow(0, 2 * channels, plates * channels).view({plates, channels, -1}) *
                                 plate_shifts.view({-1, 1, 1}))
                                    .sum(0);
  const auto gradient = missed.mm(cross_.narrow(0, 0, channels)).addmm(denoised, of_denoised);
  auto total = (gradient.addmm(outputs, output_gram_, 2) * (outputs * weight)).sum();
  if (plates > 0) {
    // Moments of (d − target, d) against d give the terms that hold no output.
    const auto moments = at::cat({missed, denoised}, 1).t().mm(denoised * weight);
    const auto with_plates = plate_cross_.narrow(1, 2 * channels, plates * channels);
    const auto linear =
        (with_plates.narrow(0, 0, 2 * channels).reshape({2 * channels, plates, channels}) * moments.unsqueeze(1))
            .sum(2)
            .sum(0);
    const auto quadratic =
        (with_plates.narrow(0, 2 * channels, plates * channels).reshape({plates, channels, plates, channels}) *
         moments.narrow(0, channels, channels).view({1, channels, 1, channels}))
            .sum(3)
            .sum(1);
    total = total + plate_shifts.dot(2 * linear + quadratic.mv(plate_shifts));
  }
  return total / weight.sum().clamp_min(1) + plate_shifts.square().sum() / pixels_;
}

std::pair<at::Tensor, at::Tensor> Objective::readings(const Batch& batch, const at::Tensor& output) const {
  return {of_start_.mm(by_pixel(batch.denoised).t()).addmm(of_output_, outputs_by_pixel(output).t()),
          of_data_.mm(by_pixel(batch.target).t())};
}

}  // namespace spi
