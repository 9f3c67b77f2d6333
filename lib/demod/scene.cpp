#include "demod/scene.hpp"

#include <algorithm>
#include <random>

#include "base/linear_algebra.hpp"
#include "base/parallel.hpp"

namespace spi {
namespace {

/// K-means++: each next seed is drawn in proportion to its squared distance from those before.
Matrix seeds_among(const Matrix& points, int most) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat
  Matrix seeds(points.rows(), most);
  Vector distance = Vector::Ones(points.cols());
  int count = 0;
  for (; count < most && distance.sum() > 0; ++count) {
    seeds.col(count) = points.col(std::discrete_distribution<Index>(distance.begin(), distance.end())(random));
    const Vector to_seed = (points.colwise() - seeds.col(count)).colwise().squaredNorm();
    distance = count == 0 ? to_seed : distance.cwiseMin(to_seed);
  }
  return seeds.leftCols(count);
}

}  // namespace

void Scene::analyze(const Readings& readings, const Vector& nm, const Subspace& within) {
  const auto cube = readings.cube;
  subspace = within;
  const auto count = static_cast<int>(subspace.basis.cols());
  valid.reshape(1, cube.height, cube.width);
  scores.reshape(count, cube.height, cube.width);
  denoised.reshape(count, cube.height, cube.width);
  project(readings, subspace, scores, valid);
  if (subspace.noise_known) {
    denoiser_.denoise(scores, valid, 1, denoised);
  } else {
    std::copy_n(scores.data, scores.size(), denoised.data);
  }

  const auto [values, vectors] = eigen_decomposition(
      second_moment(denoised, valid, subspace.pixels > 40000 ? std::min(5, pieces(cube.height, 32)) : 1));
  spectra.nm = nm;
  spectra.noise = subspace.noise;
  spectra.factor = subspace.basis * vectors * values.cwiseMax(0).cwiseSqrt().asDiagonal();
  // No optics match their model to better than a few parts in a thousand.
  spectra.floor = subspace.basis_noise() + 6e-6 * spectra.factor.squaredNorm() / cube.count;
}

Clusters Scene::clusters(int most) const {
  constexpr double sample_size = 20000;
  std::vector<std::ptrdiff_t> sample;
  const double step =
      std::max(1.0, subspace.pixels / sample_size + 0.137);  // no whole number, so that it shuns no columns
  for (std::ptrdiff_t index = 0, at = 0; at < valid.area();
       at = static_cast<std::ptrdiff_t>(step * static_cast<double>(++index))) {
    if (valid.data[at] > 0) sample.push_back(at);
  }
  if (sample.empty()) return {};
  Matrix points(denoised.count, sample.size());
  for (int plane = 0; plane < denoised.count; ++plane) {
    for (Index point = 0; point < points.cols(); ++point) points(plane, point) = denoised.plane(plane)[sample[point]];
  }

  Clusters found{seeds_among(points, most), {}};
  std::vector<Index> nearest(sample.size());
  for (int round = 0; round < 6; ++round) {
    const Vector half_norms = found.scores.colwise().squaredNorm() / 2;
    parallel_for(static_cast<int>(points.cols()), 512, [&](int begin, int end) {
      const Matrix closeness =
          (found.scores.transpose() * points.middleCols(begin, end - begin)).colwise() - half_norms;
      for (int point = begin; point < end; ++point) closeness.col(point - begin).maxCoeff(&nearest[point]);
    });
    found.pixels.setZero(found.scores.cols());
    found.scores.setZero();
    for (Index point = 0; point < points.cols(); ++point) {
      found.scores.col(nearest[point]) += points.col(point);
      found.pixels[nearest[point]] += 1;
    }
    found.scores *= found.pixels.cwiseMax(1).cwiseInverse().asDiagonal();
  }
  found.pixels = found.pixels.cwiseMax(1e-6) * step;
  return found;
}

}  // namespace spi
