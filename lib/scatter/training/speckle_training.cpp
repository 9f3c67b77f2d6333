
#include <opencv2/imgproc.hpp>

#include "io/files.hpp"
#include "nn/runtime.hpp"
#include "optics/speckle.hpp"
#include "scatter/training/trainer.hpp"
#include "scatter/tsmpn/model.hpp"
#include "scatter/tsmpn/speckle.hpp"

namespace spi {
namespace {

constexpr int side = 64;

struct Example {
  at::Tensor speckled;
  at::Tensor guide;
  at::Tensor contrast;
  at::Tensor clean;
};

/// One band of overlapping shapes, and the mean of all bands, each with speckle.
class Examples {
 public:
  explicit Examples(int seed) : random_(seed) {
    for (int field = 0; field < 4; ++field) fields_.push_back(speckle_exponents(256, 0.5 + 0.3 * field, seed + field));
  }

  Example batch(int count) {
    Example all{at::empty({count, 1, side, side}), at::empty({count, 1, side, side}), at::empty({count, 1, 1, 1}),
                at::empty({count, 1, side, side})};
    for (int index = 0; index < count; ++index) {
      const auto plane = [&](const at::Tensor& tensor) {
        return cv::Mat1f(side, side, tensor[index].data_ptr<float>());
      };
      std::vector<cv::Mat> scene{plane(all.clean), plane(all.guide)};
      cv::split(shapes(), scene);
      const double contrast = random_.uniform(0.06, 0.55);
      all.contrast[index] = contrast * random_.uniform(0.85, 1.15);
      // Many bands leave the guide nearly clean. Views that share their speckle do not.
      const auto& field = fields_[random_.uniform(0, 4)];
      const auto own = window_of(field);
      const double kind = random_.uniform(0.0, 1.0);
      const double shared = kind < 0.65 ? 0.05 : kind < 0.8 ? 0.3 : 1;
      const double separate = kind < 0.65 ? 0.17 : kind < 0.8 ? 0.4 : 0;
      cv::multiply(scene[0], speckle_gains(own, contrast), plane(all.speckled));
      cv::multiply(scene[1],
                   speckle_gains((shared * own + separate * window_of(field)) / std::hypot(shared, separate),
                                 contrast * std::hypot(shared, separate)),
                   plane(all.guide));
    }
    return all;
  }

 private:
  cv::Mat1f window_of(const cv::Mat1f& field) {
    return field({random_.uniform(0, field.cols - side), random_.uniform(0, field.rows - side), side, side});
  }

  cv::Mat2f shapes() {
    const double colorful = random_.uniform(0.0, 0.7);
    const auto paint = [&] {
      const double brightness = std::exp(random_.uniform(-2.0, 0.0));
      return cv::Scalar(brightness * std::exp(random_.gaussian(colorful)), brightness);
    };
    cv::Mat2f fine(2 * side, 2 * side);
    fine.setTo(paint());
    for (int shape = 0, count = static_cast<int>(std::exp(random_.uniform(0.5, 4.2))); shape < count; ++shape) {
      const auto length = [&] { return static_cast<int>(std::exp(random_.uniform(1.5, 4.6))); };
      const cv::Point at(random_.uniform(-10, 2 * side), random_.uniform(-10, 2 * side));
      if (shape % 2 == 0) cv::rectangle(fine, cv::Rect(at.x, at.y, length(), length()), paint(), cv::FILLED);
      if (shape % 2 == 1)
        cv::ellipse(fine, at, {length() / 2, length() / 2}, random_.uniform(0, 180), 0, 360, paint(), cv::FILLED);
    }
    cv::GaussianBlur(fine, fine, {}, random_.uniform(0.4, 2.0));
    cv::Mat2f scene;
    cv::resize(fine, scene, {side, side}, 0, 0, cv::INTER_AREA);
    // Shading and texture, the same in every band.
    cv::Mat1f texture;
    cv::GaussianBlur(window_of(fields_[0]), texture, {}, std::exp(random_.uniform(-0.3, 2.0)));
    cv::Mat both;
    cv::merge(std::vector<cv::Mat>(2, speckle_gains(texture, 0.5 * std::pow(random_.uniform(0.0, 1.0), 3))), both);
    return scene.mul(both);
  }

  cv::RNG random_;
  std::vector<cv::Mat1f> fields_;
};

/// Relative to the light, so that dark parts count too.
at::Tensor error_of(Layers& layers, const MtrdsShape& shape, const Example& example, at::Device device) {
  const auto clean = example.clean.to(device);
  const auto found = despeckled_planes(layers, shape, example.speckled.to(device), example.guide.to(device),
                                       example.contrast.to(device));
  return ((found - clean) / (clean + clean.mean({2, 3}, true))).square().mean();
}

}  // namespace

bool train_speckle(const TrainingOptions& options, const TrainingHooks& hooks, std::ostream& report) {
  start_torch_threads();
  check_writable(options.output, options.overwrite);
  const bool replacing = std::filesystem::exists(options.output);
  Model model;
  model.card.kind = "speckle";
  model.card.mtrds = {2, 2, 32, 2};
  const auto shape = model.card.mtrds;
  const auto device = device_for(options.device);
  Examples examples(options.seed);
  const auto held_out = Examples(options.seed + 1000).batch(48);
  Layers layers(options.seed);
  error_of(layers, shape, examples.batch(1), at::kCPU);
  const Lesson lesson{
      [&](Layers& current) { return error_of(current, shape, examples.batch(4), device).sqrt(); },
      [&](Layers& current) { return -10 * std::log10(error_of(current, shape, held_out, device).item<double>()); }};
  Trainer trainer(std::move(layers), lesson, options.device, 60 * options.minutes, options.steps);
  const bool finished = trainer.run(hooks, [&] {
    model.weights = trainer.best();
    model.card.scores = {{"relative PSNR", trainer.best_psnr()}};
    model.card.trained_on = {{"simulated", true},
                             {"scene", "overlapping shapes under speckle of contrast 0.06 to 0.55"},
                             {"steps", trainer.steps()},
                             {"seed", options.seed}};
    if (!replacing) write_file(options.output, model.archive().bytes(), true);
  });
  if (finished) write_file(options.output, model.archive().bytes(), true);
  report << "Held-out PSNR on simulated speckle: " << trainer.best_psnr() << " dB\nModel: " << options.output << "\n";
  return finished;
}

}  // namespace spi
