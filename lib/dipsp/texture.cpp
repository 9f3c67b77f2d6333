// K. Dabov, A. Foi, V. Katkovnik and K. Egiazarian, "Image denoising by sparse 3-D transform-domain collaborative
// filtering", IEEE Trans. Image Processing 16, 2080 (2007): the empirical Wiener step, here on single windows.
#include "dipsp/texture.hpp"

#include <numbers>

#include "base/parallel.hpp"
#include "nn/tensor.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr Index most_colors = 6;  // principal components of S0; later ones hold no texture above the noise
constexpr int window = 8;
constexpr int window_step = 2;
constexpr float wild_sigmas = 5;  // a residual past this is no texture, and would ring around its pixel

/// The two-dimensional DCT, as a convolution's weights.
at::Tensor cosine_filters() {
  const auto places = at::arange(window, at::kFloat);
  auto waves = (at::outer(places, places + 0.5) * (std::numbers::pi / window)).cos();
  waves /= waves.square().sum(1, true).sqrt();
  return (waves.view({window, 1, window, 1}) * waves.view({1, window, 1, window})).view({-1, 1, window, window});
}

/// What to add to `pilot`, given that the data differ from it by `residual`, with noise of this variance.
at::Tensor wiener_change(const at::Tensor& pilot, const at::Tensor& residual, const at::Tensor& variance) {
  const auto filters = cosine_filters();
  const auto mirrored = [](const at::Tensor& picture) {
    return at::reflection_pad2d(picture, {window, window, window, window});
  };
  const auto transformed = [&](const at::Tensor& picture) {
    return at::conv2d(mirrored(picture), filters, {}, window_step);
  };
  const auto expected = transformed(pilot);
  const auto noise = at::avg_pool2d(mirrored(variance), window, window_step);
  const auto rejected = noise / (noise + expected.square());
  const auto gains = 1 - rejected;
  // Windows that pass less noise count more.
  const auto weights = (gains.square().sum(1, true) + 1).reciprocal();
  const auto changes = weights * (gains * transformed(residual) - rejected * expected);
  const auto sum = at::conv_transpose2d(changes, filters, {}, window_step);
  const auto count = at::conv_transpose2d(weights, at::ones({1, 1, window, window}), {}, window_step);
  return (sum / count).narrow(2, window, pilot.size(2)).narrow(3, window, pilot.size(3));
}

/// Band by component, orthonormal for S0 over the noise. Wild pixels are scaled down, so that none leads.
Weights principal_colors(CubeView s0, const Eigen::ArrayXf& per_noise) {
  constexpr std::ptrdiff_t enough = 8000;
  Matrix moment = Matrix::Zero(s0.count, s0.count);
  const Eigen::Map<const Weights> all(s0.data, s0.count, s0.area());
  Weights sample = per_noise.matrix().asDiagonal() *
                   all(Eigen::seq(0, s0.count - 1), Eigen::seq(0, s0.area() - 1, (s0.area() / enough) | 1));
  const Eigen::ArrayXf lengths = sample.colwise().norm();
  const float bright = sampled_quantile(lengths.data(), lengths.size(), 0.9) + 1;
  sample *= (bright / lengths.max(bright)).matrix().asDiagonal();
  sample = sample.array().isFinite().select(sample, 0);
  add_moment({sample.data(), sample.cols()}, static_cast<int>(sample.cols()), moment);
  return LeadingEigenvectors(moment).vectors(std::min<Index>(most_colors, s0.count)).cast<float>();
}

/// One row of `count` planes.
auto row_of(CubeSpan cube, int first, int count, int y) {
  return Eigen::Map<Weights, 0, Eigen::OuterStride<>>(cube.row(first, y), count, cube.width,
                                                      Eigen::OuterStride<>(cube.area()));
}

/// For each color, in three groups of planes: S0's share of it, the least-squares change of that for what denoising
/// took from the readings, and the variance of the change.
Cube measure_colors(const Problem& problem, CubeSpan stokes, const Weights& colors) {
  const auto& subspace = problem.subspace;
  const int bands = stokes.count / 4;
  const int width = stokes.width;
  const Eigen::ArrayXf per_noise = subspace.noise.cwiseInverse().cast<float>();
  const Weights analysis = colors.transpose();
  const Weights rows = problem.rows.cast<float>();
  const Weights basis = subspace.basis.cast<float>();
  const Eigen::RowVectorXf brightness = basis.col(0);
  const CubeView scores = problem.live.scores();
  const auto count = static_cast<int>(colors.cols());
  Cube planes(3 * count, stokes.height, width);
  parallel_each(stokes.height, [&](int y) {
    const auto cube = problem.readings.cube;
    Weights readings(bands, width);
    problem.readings.equalizer.apply_row(y, width, {}, {cube.row(0, y), cube.area()}, {readings.data(), width}, bands);
    Weights predicted = Weights::Zero(bands, width);
    for (int component = 0; component < 4; ++component)
      predicted +=
          (rows.col(component).array() * per_noise).matrix().asDiagonal() * row_of(stokes, component * bands, bands, y);
    const Weights s0 = per_noise.matrix().asDiagonal() * row_of(stokes, 0, bands, y);
    const Weights modulation = predicted.array() / s0.array().max(std::numeric_limits<float>::min());
    const Weights information = (analysis.cwiseAbs2() * modulation.cwiseAbs2()).array() + 1e-6F;
    const Weights variance =
        information.array().inverse().rowwise() * subspace.own.curve.at((brightness * predicted).array().max(0));
    Weights denoised(bands, width);
    mix(basis, {scores.row(0, y), scores.area()}, {denoised.data(), width}, width);
    const Weights taken = per_noise.matrix().asDiagonal() * readings - denoised;
    const Weights change = (analysis * modulation.cwiseProduct(taken)).cwiseQuotient(information);
    const Weights limit = wild_sigmas * variance.cwiseSqrt();
    const auto sound = change.array().isFinite();
    row_of(planes, 0, count, y) = sound.select(analysis * s0, 0);
    row_of(planes, count, count, y) = sound.select(change.cwiseMin(limit).cwiseMax(-limit), 0);
    row_of(planes, 2 * count, count, y) = sound.select(variance, 1);
  });
  return planes;
}

}  // namespace

void refine_texture(const Problem& problem, CubeSpan stokes) {
  if (!problem.subspace.noise_known) return;
  const int bands = stokes.count / 4;
  const Eigen::ArrayXf per_noise = problem.subspace.noise.cwiseInverse().cast<float>();
  const Weights colors = principal_colors(stokes.slice(0, bands), per_noise);
  const auto count = static_cast<int>(colors.cols());
  const Cube planes = measure_colors(problem, stokes, colors);

  const auto picture = [&](int plane) {
    return at::from_blob(planes.plane(plane), {1, 1, stokes.height, stokes.width});
  };
  for (int color = 0; color < count; ++color) {
    problem.job.check();
    picture(color).copy_(wiener_change(picture(color), picture(count + color), picture(2 * count + color)));
  }

  const Weights synthesis = per_noise.inverse().matrix().asDiagonal() * colors;
  parallel_each(stokes.height, [&](int y) {
    constexpr float widest_factor = 4;  // where S0 is all noise; it stays positive
    const Weights factors = (1 + (synthesis * row_of(planes, 0, count, y)).array() /
                                     row_of(stokes, 0, bands, y).array().max(std::numeric_limits<float>::min()))
                                .max(1 / widest_factor)
                                .min(widest_factor);
    for (int component = 0; component < 4; ++component)
      row_of(stokes, component * bands, bands, y).array() *= factors.array();
  });
}

}  // namespace spi
