#include "demod/methods/estimate.hpp"

#include <algorithm>
#include <utility>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int pixels_in_a_piece = 4096;

/// The state's error for each radian that a pixel lies off its cluster. Were all of it taken for a fringe, that would
/// be 2, and the local map reads most of it rightly.
constexpr float error_per_radian = 0.35F;

/// The same off the subspace, where nothing reads it.
constexpr float error_per_stray_radian = 2;

}  // namespace

Estimate::Estimate(Scene& scene, const Codebook& codebook, LocalMaps local_maps, Completion completion,
                   const SharedError& shared, Cube spare)
    : ErrorBars(static_cast<int>(scene.subspace.noise.size()), scene.denoised.height, scene.denoised.width),
      maps(std::move(local_maps)),
      labels(codebook.labels),
      noise(area()),
      misfit(area()),
      noise_area(area()),
      scores_(std::exchange(scene.denoised, std::move(spare))),
      completion_(std::move(completion)) {
  const auto dead = static_cast<Label>(maps.size());
  maps.push_back(std::make_shared<LocalMap>(scores_.count, bands));
  const auto correlation = static_cast<float>(scene.subspace.noise_area());
  parallel_for(static_cast<int>(area()), pixels_in_a_piece, [&](int begin, int end) {
    const int count = end - begin;
    const auto left = Eigen::ArrayXf::Map(scene.denoised_variance.data + begin, count);
    const auto raw = Eigen::ArrayXf::Map(scene.variance.data + begin, count);
    auto own_noise = noise.segment(begin, count);
    own_noise = (correlation * left).min(raw) / codebook.squared_lengths.segment(begin, count);
    noise_area.segment(begin, count) = (raw / left).max(correlation);
    const Eigen::ArrayXf apart =
        codebook.squared_sines.segment(begin, count) - static_cast<float>(scores_.count) * own_noise;
    // Strangers that have no cluster yet, as after a cut in a live stream, are out of the map's reach.
    const Eigen::ArrayXf beyond = apart - codebook.reach() - stranger_chi_square(scores_.count) * own_noise;
    misfit.segment(begin, count) =
        square(error_per_radian) * apart.max(0) + square(error_per_stray_radian) * beyond.max(0);
    for (int pixel = begin; pixel < end; ++pixel) {
      if (!scene.valid(pixel)) labels[pixel] = dead;
    }
    for (int pixel = begin; scene.has_strays() && pixel < end; ++pixel)
      misfit[pixel] += square(error_per_stray_radian) * scene.excess(pixel % width, pixel / width);
  });

  // A state turned by a small angle about any axis moves by √(2/3) of its degree times that angle.
  const double turned = 2.0 / 3 * std::min(shared.squared_phase, 2.0);
  shared_variance.resize(bands, std::ssize(maps));
  ambiguity_.resize(bands + 1, std::ssize(maps));
  gain_.resize(bands + 1, std::ssize(maps));
  for (Index index = 0; index < std::ssize(maps); ++index) {
    const auto& map = *maps[index];
    shared_variance.col(index) =
        ((shared.of_lamp - map.ambiguity_by_band).cwiseMax(0) + turned * map.squared_degree).cast<float>();
    ambiguity_.col(index).head(bands) = map.ambiguity_by_band.cast<float>() + shared_variance.col(index);
    gain_.col(index).head(bands) = map.noise_gain_by_band.cast<float>();
  }
  ambiguity_.row(bands) = ambiguity_.topRows(bands).colwise().mean();
  gain_.row(bands) = gain_.topRows(bands).colwise().mean();
}

void Estimate::write(CubeSpan cube) const {
  std::vector<const float*> matrices;
  std::ranges::transform(maps, std::back_inserter(matrices), [](const auto& map) { return map->stokes.data(); });
  parallel_for(static_cast<int>(area()), pixels_in_a_piece, [&](int begin, int end) {
    expand_labeled(matrices.data(), labels.data(), scores_, begin, end - begin, completion_, cube);
  });
}

void Estimate::blend(const Weights& weights, CubeSpan out) const {
  constexpr int at_once = blends_at_once;
  using Sums = Eigen::Matrix<float, at_once, Eigen::Dynamic>;
  for (int first = 0; first < out.count; first += at_once) {
    const int count = std::min(at_once, out.count - first);
    Weights by_column = Weights::Zero(map_row_length(bands), at_once);
    for (int component = 0; component < 4; ++component) {
      by_column.block(Index{component} * padded(bands), 0, bands, count) =
          weights.block(first, Index{component} * bands, count, bands).transpose();
    }
    std::vector<Sums> blended(maps.size(), Sums(at_once, scores_.count));
    parallel_each(static_cast<int>(maps.size()), [&](int index) {
      mix(maps[index]->stokes, {by_column.data(), at_once}, {blended[index].data(), at_once}, at_once);
    });
    std::vector<const float*> matrices;
    std::ranges::transform(blended, std::back_inserter(matrices), [](const Sums& sums) { return sums.data(); });
    parallel_for(static_cast<int>(area()), pixels_in_a_piece, [&](int begin, int end) {
      blend_labeled(matrices.data(), labels.data(), scores_, begin, end - begin, out.slice(first, count));
    });
  }
}

void Estimate::errors_from(const float* ambiguity, const float* gain, std::ptrdiff_t first, int count,
                           float* out) const {
  for (int at = 0; at < count; ++at) {
    const Label label = labels[first + at];
    out[at] = std::min(ambiguity[label] + gain[label] * noise[first + at] + misfit[first + at], square(largest_error));
  }
  auto errors = Eigen::ArrayXf::Map(out, count);
  errors = errors.sqrt();
}

void Estimate::read(int plane, std::ptrdiff_t first, int count, float* out) const {
  if (plane < bands) return errors_from(ambiguity_.row(plane).data(), gain_.row(plane).data(), first, count, out);
  for (std::ptrdiff_t pixel = first; pixel < first + count; ++pixel) {
    const float of_noise = gain_(bands, labels[pixel]) * noise[pixel];
    out[pixel - first] = plane == noise_area_plane()
                             ? noise_area[pixel]
                             : of_noise / (of_noise + ambiguity_(bands, labels[pixel]) + misfit[pixel]);
  }
}

void Estimate::blend(const Vector& weights, float* out) const {
  const Eigen::RowVectorXf ambiguity = weights.cast<float>().transpose() * ambiguity_.topRows(bands);
  const Eigen::RowVectorXf gain = weights.cast<float>().transpose() * gain_.topRows(bands);
  parallel_for(static_cast<int>(area()), pixels_in_a_piece, [&](int begin, int end) {
    errors_from(ambiguity.data(), gain.data(), begin, end - begin, out + begin);
  });
}

}  // namespace spi
