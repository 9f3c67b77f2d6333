#include "scatter/tsmpn/rig.hpp"

#include <cmath>

namespace spi {
namespace {

constexpr double grain_scale = 2.5;  // pixels: finer detail than this may be grain

at::Tensor mean_of(const at::Tensor& planes) { return planes.mean({2, 3}, true); }

}  // namespace

at::Tensor reduced(const at::Tensor& planes, double reduction) {
  const auto side = [&](int axis) {
    return std::max(1L, std::lround(static_cast<double>(planes.size(axis)) / reduction));
  };
  const auto shrink = [&](const at::Tensor& full) { return at::adaptive_avg_pool2d(full, {side(2), side(3)}); };
  auto plain = shrink(planes);
  if (plain.isfinite().all().item<bool>()) return plain;
  const auto sums = shrink(planes.nan_to_num(0, 0, 0));
  const auto shares = shrink(planes.isfinite().to(at::kFloat));
  return at::where(shares > 0, sums / shares, mean_of(sums) / mean_of(shares).clamp_min(1e-9));
}

at::Tensor blur_matrix(std::int64_t size, double sigma) {
  const auto at = at::arange(size, at::kFloat) + 0.5;
  const auto bell = [&](const at::Tensor& centers) {
    return ((at.unsqueeze(1) - centers) / sigma).square().clamp_max(60).mul(-0.5).exp();
  };
  const auto weights = bell(at) + bell(-at) + bell(2 * size - at);
  return weights / weights.sum(1, true);
}

at::Tensor blurred(const at::Tensor& planes, double sigma) {
  return blur_matrix(planes.size(2), sigma)
      .to(planes.device())
      .matmul(planes)
      .matmul(blur_matrix(planes.size(3), sigma).to(planes.device()).t());
}

at::Tensor learn_grain(const at::Tensor& frames) {
  constexpr int least_frames = 24;
  if (frames.size(0) < least_frames) return {};
  const auto smooth = blurred(frames, grain_scale).permute({2, 3, 0, 1});
  const auto detail = frames.permute({2, 3, 0, 1}) - smooth;
  const auto normal = smooth.transpose(2, 3).matmul(smooth);
  const auto ridge = at::eye(3) * (1e-3 * static_cast<double>(frames.size(0)));
  return (normal + ridge).inverse().matmul(smooth.transpose(2, 3).matmul(detail)).permute({3, 2, 0, 1}).contiguous();
}

at::Tensor without_grain(const at::Tensor& frames, const at::Tensor& grain) {
  if (!grain.defined() || grain.sizes().slice(2) != frames.sizes().slice(2)) return frames;
  return frames - (grain.to(frames.device()) * blurred(frames, grain_scale).unsqueeze(1)).sum(2);
}

at::Tensor despeckled(Layers& layers, const MtrdsShape& shape, const at::Tensor& stokes) {
  // Centred, since the detail is far smaller than the mean and bfloat16 has few digits.
  constexpr double gain = 4;
  const auto cleaned = mtrds(layers, shape, (stokes - mean_of(stokes)) * gain, 3) / gain;
  return made_physical(cleaned - mean_of(cleaned) + mean_of(stokes));
}

at::Tensor as_passed_on(const at::Tensor& stokes, double reduction) {
  if (reduction == 1) return stokes;
  const auto taps = at::tensor({0.125F, 0.75F, 0.125F}).to(stokes.device());
  return at::conv2d(at::replication_pad2d(stokes, {1, 1, 1, 1}), at::outer(taps, taps).expand({3, 1, 3, 3}), {}, 1,
                    at::IntArrayRef{0}, 1, 3);
}

at::Tensor centered_views(const at::Tensor& stokes) { return (views_of(stokes) - 0.4) * 4; }

at::Tensor restored(Layers& layers, const MpdmpShape& shape, const at::Tensor& stokes) {
  return mpdmp(layers, shape, centered_views(stokes));
}

at::Tensor traits_of(const at::Tensor& stokes) {
  const auto level = mean_of(stokes).narrow(1, 0, 1).clamp_min(1e-6);
  const auto relative = stokes / level;
  const auto smooth = blurred(relative, 1.5);
  const auto contrast = [](const at::Tensor& detail) {
    return (mean_of(detail.square()).sum(1, true) + 1e-6).log() / 2;
  };
  return at::cat({level.log(), 4 * mean_of(relative).narrow(1, 1, 2), contrast(smooth - mean_of(smooth)),
                  contrast(smooth - blurred(relative, 3))},
                 1)
      .flatten(1);
}

}  // namespace spi
