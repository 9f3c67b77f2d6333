// O. Cappé and E. Moulines, "On-line expectation-maximization algorithm for latent data models", J. Royal Statistical
// Society B 71, 593 (2009).
#include "dipsp/states.hpp"

#include <random>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double evenness = 0.002;      // the standard deviation of each coefficient among the pixels of one state
constexpr double farthest_member = 45;  // a squared Mahalanobis distance, past which a pixel keeps its own estimate
constexpr double usual_sheen = 0.1;     // a standard deviation, as a degree where the light is of usual brightness

// Error bars are wide enough for a paint's worst misses, so the usual miss has this much less variance.
constexpr double usual_precision = 3;
constexpr double farthest_per_coefficient = 2;  // where there are few, as in one band alone
constexpr double pooled_share = 0.65;      // of its members' ambiguity that a state keeps, since paints err much alike
constexpr double scatter_share = 0.1;      // of the members' variance about their state, that its own error keeps
constexpr double unevenness_share = 0.03;  // of the evenness's variance, that a pixel's error keeps

// However many pixels a state has, they tell of its sheen only what a few paints would.
constexpr double independent_paints = 2;

/// With w the weight, b a coefficient and g its gloss, `PixelBatch::moments` holds these, side by side.
enum Moment { w, wb, wg, wgg, wbg, lasting, wbb, moment_count };

at::Tensor rows_at(CubeView planes, int first, int count, const at::Tensor& indices, at::Device device) {
  return at::from_blob(const_cast<float*>(planes.plane(first)), {count, planes.area()})
      .index_select(1, indices)
      .t()
      .contiguous()
      .to(device);
}

}  // namespace

PixelBatch::PixelBatch(const FitTask& task, const at::Tensor& indices, int first_term, int terms, at::Device device)
    : coefficients(rows_at(task.coefficients, 3 * first_term, 3 * terms, indices, device).nan_to_num_(0)),
      variances(rows_at(task.variances, 3 * first_term, 3 * terms, indices, device)),
      gloss(rows_at(task.gloss, first_term, terms, indices, device).nan_to_num_(0).repeat_interleave(3, 1)),
      noise_share(rows_at(task.noise_share, 0, 1, indices, device).nan_to_num_(0)),
      valid(variances.narrow(1, 0, 1).isfinite().to(at::kFloat)) {
  variances.nan_to_num_(1);
  const auto weight = valid / (variances + square(evenness));
  const auto weighted = weight * coefficients;
  const auto weighted_gloss = weight * gloss;
  moments = at::cat({weight, weighted, weighted_gloss, weighted_gloss * gloss, weighted * gloss,
                     weight * variances * (1 - noise_share), weighted * coefficients, valid},
                    1);
}

States::States(const PixelBatch& pixels, int seed) {
  std::mt19937 random(seed);
  const auto weight = pixels.moments.narrow(1, 0, pixels.coefficients.size(1));
  auto nearest = pixels.valid.flatten() * farthest_member;
  std::vector<at::Tensor> seeds;
  // k-means++, with distances capped so that wild pixels take no more states than their number deserves.
  for (int state = 0; state < count; ++state) {
    const auto odds = (nearest + 1e-6).cumsum(0);
    const auto chosen = (odds < odds[-1] * std::ldexp(random(), -32)).sum().clamp_max(odds.size(0) - 1).view(1);
    seeds.push_back(pixels.coefficients.index_select(0, chosen));
    nearest = at::minimum(nearest, (weight * (pixels.coefficients - seeds.back()).square()).sum(1));
  }
  body_ = at::cat(seeds);
  sheen_ = at::zeros_like(body_);
  learn(pixels, likelihoods(pixels).softmax(1), 1);
}

States::States(const PixelBatch& pixels, const at::Tensor& shares) { learn(pixels, shares, 1); }

at::Tensor States::likelihoods(const PixelBatch& pixels) const {
  const auto size = body_.size(1);
  const auto factors = at::cat({body_.square(), -2 * body_, 2 * body_ * sheen_, sheen_.square(), -2 * sheen_}, 1);
  const auto own = (pixels.moments.narrow(1, wb * size, size) * pixels.coefficients).sum(1, true);
  const auto distances = at::addmm(own, pixels.moments.narrow(1, 0, factors.size(1)), factors.t());
  constexpr double hopeless = 3;  // times the farthest; more would only make denormal numbers
  const double farthest = std::min(farthest_member, farthest_per_coefficient * static_cast<double>(size));
  return at::cat({distances.mul_(usual_precision).clamp_(0, hopeless * farthest), farthest * pixels.valid}, 1)
      .mul_(-0.5);
}

void States::learn(const PixelBatch& pixels, const at::Tensor& shares, double rate) {
  const auto sums = shares.narrow(1, 0, count).t().mm(pixels.moments) / static_cast<double>(shares.size(0));
  sums_ = rate < 1 ? at::lerp(sums_, sums, rate) : sums;
  const auto size = pixels.coefficients.size(1);
  const auto members = sums_.narrow(1, moment_count * size, 1).clamp_min(1e-20);
  const auto mean = [&](Moment moment) { return sums_.narrow(1, moment * size, size) / members; };
  const auto weight = mean(w).clamp_min(1e-3);
  const auto over_terms = [](const at::Tensor& all) { return all.view({count, -1, 3}).sum(1); };
  // A weighted regression on the gloss, with one slope for each component.
  const auto covariance = over_terms(mean(wbg) - mean(wb) * mean(wg) / weight);
  const auto variance = over_terms(mean(wgg) - mean(wg).square() / weight).clamp_min(0);
  sheen_ = (covariance / (variance + 1 / (independent_paints * square(usual_sheen)))).repeat({1, size / 3});
  body_ = (mean(wb) - sheen_ * mean(wg)) / weight;
  variances_ = pooled_share * mean(lasting) / weight;
  // Each member doubts a little that it is matte. If their mean is far nearer to 0 than that doubt, they settle it.
  const auto strength = (body_ + sheen_ * mean(wg) / weight).square().sum(1, true);
  const auto scatter = (mean(wbb) / weight - (mean(wb) / weight).square()).clamp_min(0);
  const auto least = scatter_share * scatter.sum(1, true);
  variances_ *= ((strength + least) / (variances_.sum(1, true) + 1e-12)).clamp_max(1);
}

States::Estimate States::estimate(const PixelBatch& pixels, const at::Tensor& shares) const {
  const auto alone = shares.narrow(1, count, 1);
  const auto means = shares.narrow(1, 0, count)
                         .mm(at::cat({body_, sheen_, body_.square(), body_ * sheen_, sheen_.square(), variances_}, 1))
                         .split(body_.size(1), 1);
  const auto& own = pixels.coefficients;
  const auto& gloss = pixels.gloss;
  const auto mean = means[0] + means[1] * gloss + alone * own;
  const auto scatter = means[2] + (2 * means[3] + means[4] * gloss) * gloss + alone * own.square() - mean.square();
  const auto shrinkage = pixels.variances / (pixels.variances + square(evenness));
  const auto pooled = scatter.clamp_min(0) + means[5] + alone * pixels.variances;
  return {own + shrinkage * (mean - own), shrinkage * (shrinkage * pooled + unevenness_share * square(evenness))};
}

}  // namespace spi
