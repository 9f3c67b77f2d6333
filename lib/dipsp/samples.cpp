#include "dipsp/samples.hpp"

#include <algorithm>
#include <cmath>

namespace spi {
namespace {

constexpr double added_noise = 0.8;
constexpr int crop_side = 24;
constexpr int crops_at_once = 8;
constexpr int block_side = 16;
constexpr int block_margin = 8;

int mirrored(int at, int size) {
  const int folded = (at % (2 * size) + 2 * size) % (2 * size);
  return folded < size ? folded : 2 * size - 1 - folded;
}

/// The logarithm of brightness, then the other scores relative to brightness.
at::Tensor chroma_of(const at::Tensor& denoised) {
  const auto brightness = denoised.narrow(-1, 0, 1).clamp_min(2);
  auto chroma = denoised / brightness;
  chroma.narrow(-1, 0, 1).copy_(brightness.log());
  return chroma;
}

/// Linear near 0 and bounded far from it, so that strong edges do not drown the noise.
at::Tensor softened(const at::Tensor& values, double knee) { return values / values.abs().mul_(1 / knee).add_(1); }

}  // namespace

Samples::Samples(const FitTask& task, int channels, int seed, at::Device device)
    : task_(task),
      channels_(channels),
      device_(device),
      random_(seed),
      noise_source_(at::detail::createCPUGenerator(seed)),
      scores_(by_pixel(task.scores)),
      denoised_(by_pixel(task.denoised)),
      valid_(at::from_blob(const_cast<float*>(task.valid.data), {task.valid.area(), 1}).to(device)) {
  const auto chroma = chroma_of(denoised_.slice(0, 0, denoised_.size(0), (denoised_.size(0) / 20011) | 1));
  chroma_mean_ = chroma.mean(0);
  chroma_gain_ = ((chroma - chroma_mean_).square().mean(0).sqrt() + 1e-4).reciprocal() * 1.5;
  choose_holdout();
  // A large picture has variety enough in one draw, and no memory for more.
  const int count = task.valid.area() > 500000 ? 1 : 2;
  for (int index = 0; index < count; ++index) draws_.push_back(draw());

  auto inside = at::zeros({block_side + 2 * block_margin, block_side + 2 * block_margin, 1}, scores_.options());
  inside.narrow(0, block_margin, block_side).narrow(1, block_margin, block_side).fill_(1);
  for (auto block = holdout_blocks_.begin(); block != holdout_blocks_.end();) {
    const auto end = block + std::min<std::ptrdiff_t>(8, holdout_blocks_.end() - block);
    auto& batch = holdout_.emplace_back(paired(draws_[holdout_.size() % draws_.size()], {block, end},
                                               block_side + 2 * block_margin, valid_ - training_weights_));
    batch.weight = batch.weight * inside;
    block = end;
  }
}

at::Tensor Samples::by_pixel(CubeView planes) const {
  const int used = std::min(channels_, planes.count);
  auto pixels = at::zeros({planes.area(), channels_});
  pixels.narrow(1, 0, used).copy_(at::from_blob(const_cast<float*>(planes.data), {used, planes.area()}).t());
  return pixels.to(device_);
}

void Samples::choose_holdout() {
  std::vector<Crop> blocks;
  for (int y = 0; y + block_side <= height(); y += block_side) {
    for (int x = 0; x + block_side <= width(); x += block_side) blocks.push_back({x, y});
  }
  std::shuffle(blocks.begin(), blocks.end(), random_);
  blocks.resize(std::min(blocks.size(), std::clamp<std::size_t>(blocks.size() / 8, 1, 32)));
  training_weights_ = valid_.clone();
  training_weights_.index_fill_(0, pixels_of(blocks, block_side), 0);
  for (const auto& block : blocks) holdout_blocks_.push_back({block.x - block_margin, block.y - block_margin});
}

at::Tensor Samples::draw() {
  const int used = std::min(channels_, task_.scores.count);
  const auto as_planes = [&](const at::Tensor& tensor) {
    return CubeSpan{tensor.data_ptr<float>(), used, height(), width()};
  };
  const auto scores = at::from_blob(const_cast<float*>(task_.scores.data), {used, task_.scores.area()});
  const auto noise = at::randn(scores.sizes(), noise_source_) *
                     at::from_blob(const_cast<float*>(task_.valid.data), {task_.valid.area()});
  const auto denoised = at::empty(scores.sizes());
  std::vector<at::Tensor> parts{by_pixel(as_planes(noise))};
  for (const double sign : {1, -1}) {
    task_.denoise(as_planes(scores.add(noise, sign * added_noise)), static_cast<float>(std::hypot(1, added_noise)),
                  as_planes(denoised));
    parts.push_back(by_pixel(as_planes(denoised)));
  }
  return at::stack(parts, 1);
}

void Samples::redraw() { draws_[oldest_++ % draws_.size()] = draw(); }

at::Tensor Samples::pixels_of(const std::vector<Crop>& crops, int side) const {
  auto pixels = at::empty({std::ssize(crops) * side * side}, at::kLong);
  auto* index = pixels.data_ptr<std::int64_t>();
  std::vector<std::int64_t> columns(side);
  std::vector<std::int64_t> rows(side);
  for (const auto& crop : crops) {
    for (int at = 0; at < side; ++at) {
      columns[at] = mirrored(crop.x + ((crop.orientation & 1) != 0 ? side - 1 - at : at), width());
      rows[at] =
          std::int64_t{width()} * mirrored(crop.y + ((crop.orientation & 2) != 0 ? side - 1 - at : at), height());
    }
    const bool transposed = (crop.orientation & 4) != 0;
    for (const auto outer : transposed ? columns : rows) {
      for (const auto inner : transposed ? rows : columns) *index++ = outer + inner;
    }
  }
  return pixels.to(device_);
}

Batch Samples::paired(const at::Tensor& draw, const std::vector<Crop>& crops, int side,
                      const at::Tensor& weights) const {
  const auto pixels = pixels_of(crops, side);
  const auto both = [&](const at::Tensor& with, const at::Tensor& against) {
    return at::cat({with, against}).view({2 * std::ssize(crops), side, side, -1});
  };
  const auto scores = scores_.index_select(0, pixels);
  const auto drawn = draw.index_select(0, pixels).unbind(1);
  const auto weight = weights.index_select(0, pixels);
  return {both(scores.add(drawn[0], added_noise), scores.sub(drawn[0], added_noise)), both(drawn[1], drawn[2]),
          both(scores.sub(drawn[0], 1 / added_noise), scores.add(drawn[0], 1 / added_noise)), both(weight, weight)};
}

Batch Samples::training_batch() {
  const auto below = [&](int count) { return static_cast<int>(random_() % count); };
  // Crops overhang a little, or the picture's edges would hardly be seen.
  const auto place = [&](int size) {
    return std::clamp(below(size + crop_side / 2) - 3 * crop_side / 4, 0, std::max(0, size - crop_side));
  };
  std::vector<Crop> crops(crops_at_once);
  for (auto& crop : crops) crop = {place(width()), place(height()), below(8)};
  return paired(draws_[below(static_cast<int>(draws_.size()))], crops, crop_side, training_weights_);
}

Batch Samples::plain(const std::vector<Crop>& crops, int side) const {
  const auto pixels = pixels_of(crops, side);
  const auto gather = [&](const at::Tensor& all) {
    return all.index_select(0, pixels).view({std::ssize(crops), side, side, -1});
  };
  const auto scores = gather(scores_);
  return {scores, gather(denoised_), scores, gather(valid_)};
}

int Samples::feature_count(int channels) { return 3 * channels; }

at::Tensor Samples::features(const Batch& batch, at::ScalarType type) const {
  const auto planes = batch.denoised.permute({0, 3, 1, 2});
  const auto removed = (batch.scores - batch.denoised).clamp_(-8, 8);
  const auto chroma = (chroma_of(batch.denoised) - chroma_mean_).mul_(chroma_gain_).clamp_(-8, 8);
  const auto detail = softened((planes - at::avg_pool2d(planes, 3, 1, 1, false, false)).permute({0, 2, 3, 1}), 4);
  return at::cat({removed.to(type), chroma.to(type), detail.to(type)}, 3).permute({0, 3, 1, 2});
}

}  // namespace spi
