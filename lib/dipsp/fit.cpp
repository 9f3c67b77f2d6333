// F. Han, T. Mu, H. Li and A. Tuniyazi, "Deep image prior plus sparsity prior: toward single-shot full-Stokes
// spectropolarimetric imaging with a multiple-order retarder", Advanced Photonics Nexus 2, 036009 (2023).
// D. Ulyanov, A. Vedaldi and V. Lempitsky, "Deep image prior", Proc. CVPR, 9446 (2018).
#include "dipsp/fit.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "base/parallel.hpp"
#include "dipsp/network.hpp"
#include "dipsp/states.hpp"
#include "dipsp/stopping.hpp"
#include "measure/similarity.hpp"
#include "nn/adam.hpp"
#include "nn/runtime.hpp"

namespace spi {
namespace {

using Clock = std::chrono::steady_clock;

// The network works on cells of some pixels. Within a cell, each pixel's own data settle which state it has.
constexpr int usual_cells = 64;  // to a side
constexpr int narrowest_cell = 2;
constexpr int widest_cell = 12;
constexpr int noise_channels = 16;

constexpr double sparsity_weight = 1;  // on the entropy of a neighborhood's states, against one pixel's likelihood
constexpr int neighborhood = 8;        // cells to a side
constexpr double alone_odds = 0.02;    // that a pixel has none of the states

constexpr double learning_rate = 6e-3;
constexpr double warm_rate_share = 0.4;
constexpr int warm_step_share = 8;  // a warm start takes one step in so many
constexpr int warm_up_steps = 20;
constexpr double state_rate = 0.2;
constexpr int settling_steps = 6;  // of the states alone, under maps that were made for other data
constexpr int steps_between_checks = 25;
constexpr int batch_count = 8;  // draws of one pixel from each cell, which are taken in turn
constexpr int pixels_at_once = 1 << 13;

/// A picture's cells.
struct Grid {
  Grid(int picture_height, int picture_width)
      : height(picture_height),
        width(picture_width),
        cell(std::clamp(static_cast<int>(std::ceil(std::sqrt(1.0 * height * width) / usual_cells)), narrowest_cell,
                        widest_cell)),
        rows(ceil_div(height, cell)),
        columns(ceil_div(width, cell)) {}

  bool operator==(const Grid&) const = default;

  /// One pixel of each cell: its first if `held_out`, and otherwise any other.
  at::Tensor draw(bool held_out, at::Generator& random) const {
    const auto within = at::randint(held_out ? 0 : 1, held_out ? 1 : cell * cell, {rows, columns}, random, at::kLong);
    const auto y = (at::arange(rows).unsqueeze(1) * cell + at::floor_divide(within, cell)).clamp_max(height - 1);
    const auto x = (at::arange(columns) * cell + within.remainder(cell)).clamp_max(width - 1);
    return (y * width + x).flatten();
  }

  int height;
  int width;
  int cell;
  int rows;
  int columns;
};

/// What a fit finds.
struct Fitted {
  at::Tensor weights;
  States states;
  double holdout_loss = 0;
};

/// The fit of one cube, on some of its terms at a time.
class Fit {
 public:
  Fit(const FitTask& task, const FitOptions& options, const Job& job)
      : grid(task.gloss.height, task.gloss.width),
        task_(task),
        options_(options),
        job_(job),
        device_(device_for(options.device)),
        type_(type_for(options.precision, device_)),
        random_(at::detail::createCPUGenerator(options.seed)),
        network_({options.network, noise_channels, States::count}, options.seed) {
    const auto whole = [](int cells) { return ceil_div(cells, Network::granule) * Network::granule; };
    input_ = at::randn({1, noise_channels, whole(grid.rows), whole(grid.columns)}, random_)
                 .to(device_, type_, false, false, at::MemoryFormat::ChannelsLast);
  }

  void choose_terms(int first, int count) {
    first_term_ = first;
    terms_ = count;
    holdout_ = pixels_at(grid.draw(true, random_));
    batches_.clear();
  }

  Fitted cold_start() const { return {network_.initial_weights().to(device_), States(*holdout_, options_.seed)}; }

  /// For other terms of the same pixels.
  Fitted carried_over(const at::Tensor& weights) {
    const at::NoGradGuard untracked;
    return {weights, States(*holdout_, odds(weights))};
  }

  /// After some steps of the states alone.
  Fitted settled(Fitted fitted, int steps) {
    const at::NoGradGuard untracked;
    const auto prior = odds(fitted.weights);
    for (int step = 0; step < steps; ++step)
      fitted.states.learn(*holdout_, shares(prior, fitted.states.likelihoods(*holdout_)), 1);
    return fitted;
  }

  double holdout_loss(const at::Tensor& weights, const States& states) {
    const at::NoGradGuard untracked;
    return loss(odds(weights), states.likelihoods(*holdout_)).item<double>();
  }

  /// With `frozen`, only the last two layers move.
  Fitted train(Fitted fitted, int iterations, double rate, bool frozen, std::pair<double, double> progress) {
    Adam weights(fitted.weights);
    HoldoutRule holdout_rule(holdout_loss(fitted.weights, fitted.states));
    PaperRule paper_rule(options_.stop_interval, options_.stop_ssim, options_.stop_psnr);
    const int warm_up = std::min(warm_up_steps, iterations / 4);
    report.stop_reason = "max-iterations";
    for (int step = 1; step <= iterations; ++step) {
      const double spent = std::max(1.0 * step / iterations, share_of_time());
      job_.advance(std::lerp(progress.first, progress.second, std::min(spent, 1.0)), "fitting");
      if (batches_.size() < batch_count) batches_.push_back(pixels_at(grid.draw(false, random_)));
      const auto& batch = batches_[(step - 1) % batches_.size()];
      const auto likelihoods = fitted.states.likelihoods(batch);
      const auto prior = odds(weights.value, frozen);
      loss(prior, likelihoods).backward();
      weights.step(rate * std::min(1.0, step / (warm_up + 1.0)));
      fitted.states.learn(batch, shares(prior.detach(), likelihoods), state_rate);
      ++report.iterations;

      bool met = false;
      if (options_.stop == StopRule::paper) {
        met = step > warm_up && meets(paper_rule, prior.detach(), fitted.states);
      } else if (step % steps_between_checks == 0) {
        met = holdout_rule.met(holdout_loss(weights.value, fitted.states));
      }
      if (met) report.stop_reason = options_.stop == StopRule::paper ? "paper" : "holdout";
      if (out_of_time()) report.stop_reason = "max-seconds";
      if (met || out_of_time()) break;
    }
    fitted.weights = weights.value.detach();
    fitted.holdout_loss = holdout_loss(fitted.weights, fitted.states);
    return fitted;
  }

  /// Replaces each pixel's coefficients and variances.
  void apply(const Fitted& fitted) {
    const at::NoGradGuard untracked;
    // A pixel may have any state that a cell beside its own has.
    const auto near = by_cell(at::avg_pool2d(as_picture(odds(fitted.weights)), 3, 1, 1, false, false)).contiguous();
    const auto area = task_.gloss.area();
    const auto planes = [&](CubeSpan all) { return at::from_blob(all.plane(3 * first_term_), {3L * terms_, area}); };
    for (std::ptrdiff_t first = 0; first < area; first += pixels_at_once) {
      job_.check();
      const auto indices = at::arange(first, std::min(area, first + pixels_at_once));
      const auto pixels = pixels_at(indices);
      const auto cells = at::floor_divide(indices, grid.width * grid.cell) * grid.columns +
                         at::floor_divide(indices.remainder(grid.width), grid.cell);
      const auto prior = near.index_select(0, cells.to(device_));
      const auto [coefficients, variances] =
          fitted.states.estimate(pixels, shares(prior, fitted.states.likelihoods(pixels)));
      planes(task_.coefficients).narrow(1, first, indices.size(0)).copy_(coefficients.t());
      planes(task_.variances).narrow(1, first, indices.size(0)).copy_((variances / pixels.valid).t());
    }
  }

  bool out_of_time() const { return share_of_time() >= 1; }

  const Grid grid;
  FitReport report;

 private:
  double share_of_time() const {
    return options_.max_seconds > 0
               ? std::chrono::duration<double>(Clock::now() - began_).count() / options_.max_seconds
               : 0;
  }

  PixelBatch pixels_at(const at::Tensor& indices) const { return {task_, indices, first_term_, terms_, device_}; }

  at::Tensor as_picture(const at::Tensor& cells) const {
    return cells.view({1, grid.rows, grid.columns, -1}).permute({0, 3, 1, 2});
  }
  static at::Tensor by_cell(const at::Tensor& picture) { return picture.permute({0, 2, 3, 1}).flatten(0, 2); }

  /// The network's probability of each state, as [cell][state].
  at::Tensor odds(const at::Tensor& weights, bool frozen = false) {
    network_.bind(weights, type_);
    at::Tensor features;
    {
      const at::AutoGradMode tracked(at::GradMode::is_enabled() && !frozen);
      features = network_.trunk(input_);
    }
    const auto logits = network_.head(features).narrow(2, 0, grid.rows).narrow(3, 0, grid.columns);
    return by_cell(logits).to(at::kFloat).softmax(1);
  }

  static at::Tensor shares(const at::Tensor& prior, const at::Tensor& likelihoods) {
    const auto joint = at::constant_pad_nd(prior, {0, 1}, alone_odds) * likelihoods.exp();
    return joint / joint.sum(1, true);
  }

  /// The paper's Eq. 13, with each pixel's likelihood as the distance from the data.
  at::Tensor loss(const at::Tensor& prior, const at::Tensor& likelihoods) const {
    const auto odds = likelihoods.exp();
    const auto evidence =
        (prior * odds.narrow(1, 0, States::count)).sum(1) + alone_odds * odds.select(1, States::count);
    auto total = -evidence.log().mean();
    if (options_.prior == Prior::none) return total;
    const auto around =
        at::avg_pool2d(as_picture(prior), neighborhood, neighborhood / 2, neighborhood / 2, false, false);
    constexpr double never = 1e-6;
    return total - sparsity_weight * (around * (around + never).log()).sum(1).mean();
  }

  /// There is no truth, so Eq. 15 is taken between the pixels' own first coefficients and their prediction.
  bool meets(PaperRule& rule, const at::Tensor& prior, const States& states) const {
    const auto as_planes = [](const at::Tensor& coefficients) {
      return coefficients.narrow(1, 0, 3).t().contiguous().cpu();
    };
    const auto predicted = as_planes(states.estimate(*holdout_, at::constant_pad_nd(prior, {0, 1})).coefficients);
    const auto measured = as_planes(holdout_->coefficients);
    constexpr double range = 2;  // of a component of a state
    Similarity similarity;
    for (int component = 0; component < 3; ++component)
      similarity.add(predicted[component].data_ptr<float>(), measured[component].data_ptr<float>(), grid.columns,
                     grid.rows, range);
    return rule.met(similarity.ssim(), similarity.psnr(range));
  }

  const Clock::time_point began_ = Clock::now();
  const FitTask& task_;
  const FitOptions& options_;
  const Job& job_;
  at::Device device_;
  at::ScalarType type_;
  at::Generator random_;
  Network network_;
  at::Tensor input_;

  int first_term_ = 0;
  int terms_ = 0;
  std::optional<PixelBatch> holdout_;
  std::vector<PixelBatch> batches_;
};

}  // namespace

struct NetworkFitter::Memory {
  Grid grid;
  at::Tensor weights;
  // Of the last fit from a cold start.
  double holdout_loss;
  int first_iterations;
};

NetworkFitter::NetworkFitter(const FitOptions& options) : options_(options) { device_for(options.device); }

NetworkFitter::~NetworkFitter() = default;

FitReport NetworkFitter::fit(const FitTask& task, const Job& job) {
  // Grad mode is per thread, and streaming threads are pooled.
  const at::AutoGradMode tracked(true);
  start_torch_threads();
  Fit fit(task, options_, job);
  const bool joint = options_.schedule == Schedule::joint;
  const int terms = task.gloss.count;
  fit.choose_terms(0, joint ? terms : 1);

  // The last frame's maps serve if they do nearly as well on this one as the last full fit did on its own.
  // Its states are found anew.
  std::optional<Fitted> start;
  if (memory_ && memory_->grid == fit.grid) {
    constexpr double loss_tolerance = 2;  // nats a pixel: under half of what maps without a preference lose
    start = fit.settled(fit.carried_over(memory_->weights), settling_steps);
    fit.report.warm_start = fit.holdout_loss(start->weights, start->states) < memory_->holdout_loss + loss_tolerance;
  }
  const bool warm = fit.report.warm_start;
  const int iterations = warm ? std::max(1, memory_->first_iterations / warm_step_share) : options_.max_iterations;
  const double rate = learning_rate * (warm ? warm_rate_share : 1);
  // The paper's Fig. 13: the first band has half of the iterations, and the others share the rest.
  const int first_steps = joint ? iterations : std::max(1, iterations / 2);
  auto fitted =
      fit.train(warm ? *start : fit.cold_start(), first_steps, rate, false, {0, 1.0 * first_steps / iterations});
  fit.apply(fitted);
  const auto weights = fitted.weights;
  const double first_loss = fitted.holdout_loss;
  for (int term = 1; !joint && term < terms && !fit.out_of_time(); ++term) {
    const int steps = std::min(first_steps, iterations - fit.report.iterations) / (terms - term);
    const double done = 1.0 * fit.report.iterations / iterations;
    fit.choose_terms(term, 1);
    fitted = fit.train(fit.settled(fit.carried_over(fitted.weights), settling_steps), steps, rate / 2, true,
                       {done, done + 1.0 * steps / iterations});
    fit.apply(fitted);
  }
  if (!warm) memory_ = std::make_unique<Memory>(Memory{fit.grid, {}, first_loss, fit.report.iterations});
  memory_->weights = weights;
  return fit.report;
}

}  // namespace spi
