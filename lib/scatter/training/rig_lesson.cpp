#include "scatter/training/rig_lesson.hpp"

#include "base/error.hpp"
#include "nn/runtime.hpp"
#include "scatter/training/augmenter.hpp"
#include "scatter/tsmpn/rig.hpp"

namespace spi {
namespace {

Pairs cropped(const Pairs& pairs, std::int64_t side, std::mt19937& random) {
  const auto zoom = pairs.clear.size(2) / pairs.scattered.size(2);
  Pairs part = pairs;
  for (const int axis : {2, 3}) {
    const auto length = std::min(side, pairs.scattered.size(axis));
    const auto start = static_cast<std::int64_t>(random() % (pairs.scattered.size(axis) - length + 1));
    part = {part.scattered.narrow(axis, start, length), part.clear.narrow(axis, start * zoom, length * zoom)};
  }
  return part;
}

/// About 1 − SSIM, over small windows.
at::Tensor structure_loss(const at::Tensor& picture, const at::Tensor& truth) {
  if (std::min(truth.size(2), truth.size(3)) < 4) return at::zeros({}, truth.options());
  const auto mean = [](const at::Tensor& plane) { return at::avg_pool2d(plane, 4, 3); };
  const auto ours = mean(picture);
  const auto theirs = mean(truth);
  const auto levels = ours.square() + theirs.square();
  const auto offset = (ours - theirs).square();
  const auto structure =
      (mean((picture - truth).square()) - offset) / (mean(picture.square() + truth.square()) - levels + 9e-4);
  return (1 - (1 - structure) * (1 - offset / (levels + 1e-4))).mean();
}

}  // namespace

Preset Preset::named(const std::string& name) {
  if (name == "default") return {};
  // The paper gives no widths.
  return {{"rig", {6, 8, 32, 1}, {{3, 6, 8, 10, 5}, {16, 32, 64, 64, 128}, {32, 64, 128, 128, 256}, 4, 1, 1, 0.25}},
          256,
          15,
          1e-4,
          true};
}

Restorer tsmpn_restorer(const ModelCard& card) {
  return [card](Layers& layers, const at::Tensor& stokes, at::Tensor& penalty) {
    const auto cleaned = despeckled(layers, card.mtrds, stokes);
    // Left to itself, MTRDS would draw features for MPDMP. This keeps it a picture of the light, less its finest noise.
    penalty = penalty + 10 * (cleaned - blurred(stokes, 0.8)).square().mean();
    return restored(layers, card.mpdmp, as_passed_on(cleaned, card.reduction));
  };
}

Layers layers_for(const Restorer& restorer, int seed) {
  const at::NoGradGuard untracked;
  Layers layers(seed);
  auto penalty = at::zeros({});
  restorer(layers, at::ones({1, 3, 8, 8}), penalty);
  return layers;
}

at::Tensor restore_all(const Restorer& restorer, Layers& layers, const at::Tensor& stokes) {
  const at::NoGradGuard untracked;
  std::vector<at::Tensor> pictures;
  const auto device = layers.weights.begin()->second.device();
  auto penalty = at::zeros({}, device);
  for (const auto& part : stokes.split(std::max(1L, 65536 / (stokes.size(2) * stokes.size(3)))))
    pictures.push_back(restorer(layers, part.to(device), penalty).clamp(0, 1).cpu());
  return at::cat(pictures);
}

Lesson rig_lesson(const Restorer& restorer, const Pairs& training, const Pairs& held_out, const Preset& preset,
                  const TrainingOptions& options) {
  const std::int64_t side =
      options.crop > 0 ? options.crop : std::max(training.scattered.size(2), training.scattered.size(3));
  // About what the backward pass must keep, in bytes, for one pair.
  const auto& card = preset.card;
  const double depth = 12.0 * card.mtrds.iterations * (card.mtrds.blocks + 2) * card.mtrds.width +
                       40.0 * card.mpdmp.depths[0] * card.mpdmp.pipes * card.mpdmp.widths[0];
  const double bytes = 4 * depth * static_cast<double>(side * side) / (card.mpdmp.fold * card.mpdmp.fold);
  constexpr double budget = 1.5e9;
  const int at_once = static_cast<int>(std::clamp<double>(budget / bytes, 1, preset.batch));

  Lesson lesson{{}, {}, preset.rate, preset.as_paper, (preset.batch + at_once - 1) / at_once, bytes > budget};
  const auto device = device_for(options.device);
  lesson.loss =
      [=, count = preset.batch / lesson.accumulation, as_paper = preset.as_paper, random = std::mt19937(options.seed),
       augmenter = std::make_shared<Augmenter>(training, options.plain, options.seed)](Layers& layers) mutable {
        const auto batch = cropped(augmenter->batch(count), side, random);
        auto penalty = at::zeros({}, device);
        const auto picture = restorer(layers, batch.scattered.to(device), penalty);
        const auto truth = batch.clear.to(device);
        // The structure term keeps flat parts flat, where the square alone leaves a haze of doubt.
        return penalty + (as_paper ? at::mse_loss(picture, truth)
                                   : at::mse_loss(picture, truth) + 0.2 * structure_loss(picture, truth));
      };
  std::mt19937 random(options.seed);
  lesson.held_out = [restorer, pairs = cropped(held_out, side, random)](Layers& layers) {
    return -10 * std::log10(at::mse_loss(restore_all(restorer, layers, pairs.scattered), pairs.clear).item<double>());
  };
  return lesson;
}

nlohmann::json picture_scores(const at::Tensor& pictures, const std::vector<Path>& clear_files) {
  std::map<std::string, double> means;
  for (std::int64_t index = 0; index < pictures.size(0); ++index) {
    const auto truth = read_clear(clear_files[index]).contiguous();
    const auto picture = resized(pictures.narrow(0, index, 1), truth.size(2), truth.size(3)).contiguous();
    Similarity found;
    found.add(picture.data_ptr<float>(), truth.data_ptr<float>(), static_cast<int>(truth.size(2)),
              static_cast<int>(truth.size(3)), 1);
    for (const auto& [name, value] : {std::pair("SSIM", found.ssim()), std::pair("PCC", found.pcc()),
                                      std::pair("PSNR", found.psnr(1)), std::pair("MSE", found.mse())}) {
      means[name] += (std::isfinite(value) ? value : 0) / static_cast<double>(pictures.size(0));
    }
  }
  return means;
}

}  // namespace spi
