#include "scatter/training/augmenter.hpp"

#include <numbers>

#include "nn/orientation.hpp"
#include "scatter/tsmpn/rig.hpp"

namespace spi {
namespace {

// As shares of the longer side.
constexpr double blur_widths[] = {0.006, 0.018, 0.035, 0.055, 0.085, 0.13, 0.2};
// Relative to the distance of the pairs, which comes first.
constexpr double distances[] = {1, 1, 1, 1, 0.86, 0.93, 1.06, 1.12, 1.19, 1.27};

}  // namespace

Pairs reoriented(const Pairs& pairs, int orientation) {
  // A mirror makes 45° of 135°. Swapping the axes makes 0° of 90°, and keeps the diagonals.
  const float s1 = (orientation & 4) != 0 ? -1 : 1;
  const float s2 = orientation % 4 == 1 || orientation % 4 == 2 ? -1 : 1;
  return {oriented(pairs.scattered, orientation) * at::tensor({1.0F, s1, s2}).view({3, 1, 1}),
          oriented(pairs.clear, orientation)};
}

Augmenter::Augmenter(Pairs pairs, bool plain, int seed)
    : pairs_(std::move(pairs)), plain_(plain), random_(seed), generator_(at::detail::createCPUGenerator(seed)) {
  // The lamp's polarizer is part of the rig, so only orientations that leave its light as it is can occur.
  const auto light = pairs_.scattered.mean({0, 2, 3}, true);
  const bool square = pairs_.scattered.size(2) == pairs_.scattered.size(3);
  for (int orientation = 0; orientation < (square ? 8 : 4); ++orientation) {
    if ((reoriented({light, light}, orientation).scattered - light).norm().item<double>() < 0.08)
      orientations_.push_back(orientation);
  }
  axis_ = light * at::tensor({0.0F, 1.0F, 1.0F}).view({3, 1, 1});
  axis_ /= axis_.norm() + 1e-9;
  if (!plain) fit_blur();
}

void Augmenter::fit_blur() {
  const auto height = pairs_.scattered.size(2);
  const auto width = pairs_.scattered.size(3);
  for (const double distance : distances) {
    std::array<std::vector<at::Tensor>, 2> matrices;
    for (const double share : blur_widths) {
      for (int axis = 0; axis < 2; ++axis)
        matrices[axis].push_back(
            blur_matrix(axis == 0 ? height : width, share * distance * static_cast<double>(std::max(height, width))));
    }
    blurs_.push_back({at::stack(matrices[0]), at::stack(matrices[1]).transpose(1, 2).contiguous()});
  }
  const auto terms = std::ssize(blur_widths);
  auto normal = at::zeros({terms + 1, terms + 4}, at::kDouble);
  for (std::int64_t pair = 0; pair < pairs_.size(); ++pair) {
    const auto inputs =
        at::cat({spread(pairs_.clear.narrow(0, pair, 1), 0)[0].flatten(1), at::ones({1, height * width})})
            .to(at::kDouble);
    normal += inputs.mm(at::cat({inputs, pairs_.scattered[pair].flatten(1).to(at::kDouble)}).t());
  }
  const auto gram = normal.narrow(1, 0, terms + 1);
  blur_weights_ = (gram + at::eye(terms + 1) * (1e-7 * gram.trace()))
                      .inverse()
                      .mm(normal.narrow(1, terms + 1, 3))
                      .narrow(0, 0, terms)
                      .t()
                      .to(at::kFloat);
  veils_ = pairs_.scattered.clone();
  for (std::int64_t pair = 0; pair < pairs_.size(); ++pair)
    veils_[pair] -= blur_weights_.mm(spread(pairs_.clear.narrow(0, pair, 1), 0)[0].flatten(1)).view({3, height, width});
}

/// Each object under each width of blur.
at::Tensor Augmenter::spread(const at::Tensor& objects, std::size_t distance) const {
  return blurs_[distance][0]
      .matmul(at::avg_pool2d(objects, objects.size(2) / pairs_.scattered.size(2)))
      .matmul(blurs_[distance][1]);
}

at::Tensor Augmenter::uniform(std::int64_t count, double least, double most) {
  return at::empty({count, 1, 1, 1}).uniform_(least, most, generator_);
}

at::Tensor Augmenter::picks(std::int64_t count) { return at::randint(pairs_.size(), {count}, generator_, at::kLong); }

at::Tensor Augmenter::new_shapes(std::int64_t count) {
  const auto objects = pairs_.clear.index_select(0, picks(count));
  const auto any = [&](double least, double most) { return uniform(count, least, most).flatten(); };
  // Mostly upright, as objects tend to be.
  const auto angle = any(-1, 1).pow(3) * std::numbers::pi;
  const auto zoom = any(-0.15, 0.25).exp();
  const auto wide = zoom * any(-0.2, 0.2).exp() * (any(-0.5, 1)).sign();
  const auto transform = at::stack({wide * angle.cos(), any(-0.15, 0.15) - zoom * angle.sin(), any(-0.15, 0.15),
                                    wide * angle.sin(), zoom * angle.cos(), any(-0.15, 0.15)},
                                   1)
                             .view({count, 2, 3});
  constexpr int bilinear = 0;
  constexpr int border = 1;
  // The grid is linear, so a coarse one can be enlarged; and a little noise on it bends the strokes.
  auto grid = at::affine_grid_generator(transform, {count, 1, 5, 5}, true).permute({0, 3, 1, 2});
  grid = at::upsample_bilinear2d(grid + at::randn(grid.sizes(), generator_) * 0.04, {objects.size(2), objects.size(3)},
                                 true);
  auto shapes = at::grid_sampler(objects, grid.permute({0, 2, 3, 1}), bilinear, border, true);
  // Strokes become thinner or bolder.
  const auto reshape = [&](std::int64_t first, double sign) {
    auto part = shapes.slice(0, first, count, 4);
    part.copy_(sign * at::max_pool2d(sign * part, 3, 1, 1));
  };
  reshape(0, 1);
  if (count > 2 && random_() % 2 == 0) reshape(2, -1);
  return shapes;
}

Pairs Augmenter::made_up(std::int64_t count) {
  const auto shapes = new_shapes(count);
  // A third are of other materials: the darkest and the brightest parts get new levels, and new degrees of
  // polarization.
  const auto other = (uniform(count, 0, 1) < 0.35).to(at::kFloat);
  const auto dark = shapes.amin({2, 3}, true);
  const auto range = (shapes.amax({2, 3}, true) - dark).clamp_min(0.02);
  const auto brightness = (shapes - dark) / range;
  const auto new_bright = (dark + range) * uniform(count, 0.5, 1.05);
  const auto new_dark = new_bright * uniform(count, 0, 0.6);
  const auto objects = at::lerp(shapes, at::lerp(new_dark, new_bright, brightness), other).clamp(0, 1);
  const auto polarized =
      other * at::lerp(new_dark * uniform(count, -0.3, 0.9), new_bright * uniform(count, -0.05, 0.25), brightness);

  const auto distance = random_() % blurs_.size();
  const auto seen = [&](const at::Tensor& light) {
    return blur_weights_.matmul(spread(light, distance).flatten(2)).view({count, 3, veils_.size(2), veils_.size(3)});
  };
  const auto veils = reoriented({veils_.index_select(0, picks(count)), shapes.narrow(2, 0, 1)},
                                orientations_[random_() % orientations_.size()])
                         .scattered;
  return {veils + seen(objects) + seen(polarized).narrow(1, 0, 1) * axis_, objects};
}

Pairs Augmenter::batch(int count) {
  const int taken = plain_ ? count : count / 4 + (static_cast<int>(random_() % 4) < count % 4 ? 1 : 0);
  auto pairs = reoriented(pairs_.only(picks(taken)), orientations_[random_() % orientations_.size()]);
  if (taken < count) {
    const auto more = made_up(count - taken);
    pairs = {at::cat({pairs.scattered, more.scattered}), at::cat({pairs.clear, more.clear})};
  }
  // Exposure is mostly as it was. Fresh noise keeps the veils from being learned by heart.
  pairs.scattered = pairs.scattered * (uniform(count, -1, 1).pow(3) * 0.3).exp() +
                    at::randn(pairs.scattered.sizes(), generator_) * 0.004;
  return pairs;
}

}  // namespace spi
