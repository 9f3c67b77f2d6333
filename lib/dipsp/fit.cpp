#include "dipsp/fit.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "dipsp/network.hpp"
#include "dipsp/objective.hpp"
#include "dipsp/stopping.hpp"
#include "measure/similarity.hpp"
#include "nn/adam.hpp"
#include "nn/orientation.hpp"
#include "nn/runtime.hpp"
#include "nn/stokes_tensors.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

using Clock = std::chrono::steady_clock;

/// The fit of one cube.
class Fit {
 public:
  Fit(const FitTask& task, const FitOptions& options, Network& network, int channels, const Job& job)
      : options_(options),
        network_(network),
        job_(job),
        device_(device_for(options.device)),
        type_(type_for(options.precision, device_)),
        samples_(task, channels, options.seed, device_),
        whole_(task, channels, device_),
        shifts_(at::zeros({std::ssize(task.plate_slopes)}, device_)) {}

  /// Whether `weights` do better on held-out data than no correction does.
  bool helps(const at::Tensor& weights) const { return holdout_loss(whole_, weights, shifts_) < 0; }

  /// Returns the best weights found. With `frozen`, only the last two layers move.
  at::Tensor train(const Objective& objective, const at::Tensor& start, int iterations, double rate, bool frozen,
                   std::pair<double, double> progress) {
    Adam weights(start);
    Adam shifts(shifts_);
    const bool holdout = options_.stop == StopRule::holdout;
    // The start's own loss is 0, so no weights are kept that do worse than it.
    HoldoutRule holdout_rule(0);
    PaperRule paper_rule(options_.stop_interval, options_.stop_ssim, options_.stop_psnr);
    at::Tensor best = holdout && holdout_rule.improves(holdout_loss(objective, start, shifts_)) ? start : at::Tensor();
    const int warm_up = std::min(30, iterations / 4);
    report.stop_reason = "max-iterations";
    for (int step = 1; step <= iterations; ++step) {
      const double spent = std::max(1.0 * step / iterations, share_of_time());
      job_.advance(std::lerp(progress.first, progress.second, std::min(spent, 1.0)), "fitting");
      if (step % 50 == 0) samples_.redraw();
      const auto batch = samples_.training_batch();
      objective.loss(batch, output(weights.value, batch, frozen), shifts.value).backward();
      const double pace = std::min(1.0, step / (warm_up + 1.0)) * std::min(1.0, 0.05 + 2 * std::max(0.0, 1 - spent));
      weights.step(rate * pace);
      shifts.step(0.01 * pace);
      ++report.iterations;

      const bool late = share_of_time() >= 1;
      const bool checks = holdout && (step % 50 == 0 || step == iterations || late);
      if (checks ? holdout_rule.improves(holdout_loss(objective, weights.average, shifts.average)) : !holdout) {
        best = weights.average.clone();
        shifts_ = shifts.average.clamp(-3, 3);
      }
      const bool done =
          holdout ? checks && holdout_rule.met() : step > warm_up && meets(paper_rule, objective, weights.value);
      if (done || late) {
        report.stop_reason = late ? "max-seconds" : holdout ? "holdout" : "paper";
        break;
      }
    }
    return best;
  }

  /// Adds each objective's correction, from its own weights, to its planes. Tiles overlap by the network's reach, so
  /// they leave no seams. All the weights share one trunk.
  struct Correction {
    at::Tensor weights;
    at::Tensor basis;
    at::Tensor planes;  // [plane][pixel]
  };
  void apply(const std::vector<Correction>& corrections, int orientations) const {
    const at::NoGradGuard untracked;
    const int longer = std::max(samples_.height(), samples_.width());
    const int inner = ceil_div(ceil_div(longer, ceil_div(longer, 208)), Network::granule) * Network::granule;
    const int side = inner + 2 * Network::reach;
    for (int top = 0; top < samples_.height(); top += inner) {
      for (int left = 0; left < samples_.width(); left += inner) {
        std::vector<at::Tensor> sums(corrections.size());
        for (int orientation = 0; orientation < orientations; ++orientation) {
          const auto batch = samples_.plain({{left - Network::reach, top - Network::reach, orientation * 5 % 8}}, side);
          network_.bind(corrections.front().weights, type_);
          const auto features = network_.trunk(samples_.features(batch, type_));
          for (std::size_t index = 0; index < corrections.size(); ++index) {
            job_.check();
            network_.bind(corrections[index].weights, type_);
            const auto outputs = oriented(network_.head(features)[0], undoing(orientation * 5 % 8));
            auto part = outputs.narrow(1, Network::reach, std::min(inner, samples_.height() - top))
                            .narrow(2, Network::reach, std::min(inner, samples_.width() - left))
                            .to(at::kFloat);
            sums[index] = orientation == 0 ? part : sums[index] + part;
            if (orientation + 1 < orientations) continue;
            const auto [rows, columns] = std::pair(part.size(1), part.size(2));
            const auto change = (corrections[index].basis / orientations)
                                    .mm(std::exchange(sums[index], {}).reshape({-1, rows * columns}));
            corrections[index]
                .planes.narrow(1, top, rows)
                .narrow(2, left, columns)
                .add_(change.view({-1, rows, columns}).cpu());
          }
        }
      }
    }
  }

  const Objective& whole() const { return whole_; }
  bool out_of_time() const { return share_of_time() >= 1; }

  FitReport finish() {
    const auto shifts = shifts_.to(at::kCPU, at::kDouble);
    report.plate_shifts.assign(shifts.data_ptr<double>(), shifts.data_ptr<double>() + shifts.numel());
    return report;
  }

  FitReport report;

 private:
  double share_of_time() const {
    return options_.max_seconds > 0
               ? std::chrono::duration<double>(Clock::now() - began_).count() / options_.max_seconds
               : 0;
  }

  at::Tensor output(const at::Tensor& weights, const Batch& batch, bool frozen = false) const {
    network_.bind(weights, type_);
    at::Tensor features;
    {
      const at::AutoGradMode tracked(at::GradMode::is_enabled() && !frozen);
      features = network_.trunk(samples_.features(batch, type_));
    }
    return network_.head(features);
  }

  double holdout_loss(const Objective& objective, const at::Tensor& weights, const at::Tensor& shifts) const {
    const at::NoGradGuard untracked;

    double sum = 0;
    for (const auto& batch : samples_.holdout_batches())
      sum += objective.loss(batch, output(weights, batch), shifts).item<double>();
    return sum;
  }

  /// There is no truth, so Eq. 15 is taken between the measurement and its prediction, in the middle of the picture.
  bool meets(PaperRule& rule, const Objective& objective, const at::Tensor& weights) const {
    constexpr int side = 32;
    const at::NoGradGuard untracked;
    const auto batch = samples_.plain({{(samples_.width() - side) / 2, (samples_.height() - side) / 2}}, side);
    const auto [predicted, measured] = objective.readings(batch, output(weights, batch));
    const double peak = measured.abs().max().item<double>() + 1;
    const auto ours = predicted.cpu();
    const auto theirs = measured.cpu();
    Similarity similarity;
    for (int band = 0; band < ours.size(0); ++band)
      similarity.add(ours[band].data_ptr<float>(), theirs[band].data_ptr<float>(), side, side, peak);
    return rule.met(similarity.ssim(), similarity.psnr(peak));
  }

  const Clock::time_point began_ = Clock::now();
  const FitOptions& options_;
  Network& network_;
  const Job& job_;
  at::Device device_;
  at::ScalarType type_;
  Samples samples_;
  Objective whole_;
  at::Tensor shifts_;
};

}  // namespace

struct NetworkFitter::Memory {
  int channels = 0;
  std::optional<NetworkShape> shape;
  at::Tensor weights;
  int first_iterations = 0;
};

NetworkFitter::NetworkFitter(const FitOptions& options) : options_(options), memory_(std::make_unique<Memory>()) {
  device_for(options.device);
}

NetworkFitter::~NetworkFitter() = default;

int NetworkFitter::channels_for(int scores) const {
  // The last frame's width is kept where it serves, so that its weights do.
  const int wanted = std::min(ceil_div(scores, 4) * 4, 16);
  return memory_->channels + 4 >= wanted && memory_->channels > 0 ? memory_->channels : wanted;
}

FitReport NetworkFitter::correct(const FitTask& task, CubeSpan stokes, const Job& job) {
  constexpr int least_side = 32;
  if (std::min(stokes.height, stokes.width) < least_side) return {};
  // Grad mode is per thread, and streaming threads are pooled.
  const at::AutoGradMode tracked(true);
  start_torch_threads();

  const int channels = channels_for(task.scores.count);
  const NetworkShape shape{options_.network, Samples::feature_count(channels), task.basis.columns};
  Network network(shape, options_.seed);
  Fit fit(task, options_, network, channels, job);
  auto& memory = *memory_;
  const bool warm = fit.report.warm_start =
      memory.shape == shape && memory.weights.defined() && fit.helps(memory.weights);
  const auto start = warm ? memory.weights : network.initial_weights().to(device_for(options_.device));
  const int iterations = warm ? std::max(1, memory.first_iterations / 12) : options_.max_iterations;
  const double rate = 6e-3 * (warm ? 0.4 : 1);
  const auto planes = at::from_blob(stokes.data, {stokes.count, stokes.height, stokes.width});

  std::vector<Fit::Correction> corrections;
  if (options_.schedule == Schedule::joint) {
    if (const auto best = fit.train(fit.whole(), start, iterations, rate, false, {0, 1}); best.defined())
      corrections.push_back({best, fit.whole().basis(), planes});
  } else {
    // The paper's Fig. 13. The first band has half of the iterations, and the others share the rest.
    const auto bands = static_cast<int>(task.band_order.size());
    for (int place = 0; place < bands && fit.report.iterations < iterations && !fit.out_of_time(); ++place) {
      const int band = task.band_order[place];
      const auto objective = fit.whole().of_band(band);
      const bool frozen = !corrections.empty();
      const int left = iterations - fit.report.iterations;
      const double done = 1.0 * fit.report.iterations / iterations;
      const int steps = std::max(1, frozen ? left / (bands - place) : left / 2);
      const auto best = fit.train(objective, frozen ? corrections.back().weights : start, steps,
                                  frozen ? rate / 2 : rate, frozen, {done, done + 1.0 * steps / iterations});
      if (best.defined())
        corrections.push_back(
            {best, objective.basis(), planes.view({4, bands, stokes.height, stokes.width}).select(1, band)});
    }
  }
  if (!corrections.empty()) fit.apply(corrections, options_.schedule == Schedule::joint ? 4 : 1);
  memory = {channels, shape, corrections.empty() ? at::Tensor() : corrections.front().weights,
            warm ? memory.first_iterations : fit.report.iterations};
  return fit.finish();
}

void make_physical(CubeSpan stokes) {
  start_torch_threads();
  const at::NoGradGuard untracked;
  const float bright = std::abs(sampled_quantile(stokes.data, stokes.size() / 4, 0.9));
  const double unit = std::isnormal(bright) ? bright : 1;
  // A few bands at a time, so that the intermediate results stay in the cache.
  constexpr std::ptrdiff_t pixels_at_once = 1 << 17;
  for (const auto& bands : tensor_of(stokes, 4).split(ceil_div(pixels_at_once, stokes.area())))
    bands.copy_(made_physical(bands / unit).mul_(unit));
}

}  // namespace spi
