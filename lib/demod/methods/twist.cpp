// Two-step iterative shrinkage/thresholding, by Bioucas-Dias and Figueiredo (2007). The weights, which scale with the
// noise, and the sizes were found by coordinate search for the best PSNR, on scenes with one plate and with two.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "demod/methods/rivals.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "prior/spectral_bases.hpp"

namespace spi {
namespace {

using Row = Eigen::Map<Eigen::ArrayXf>;

/// Replaces the estimate before last with the next, from the last and its shrunk gradient step. The
/// smaller the normalized operator's `least_eigenvalue` is taken to be, the bolder the step.
void two_step(float* before, const float* last, const float* shrunk, int length, float least_eigenvalue) {
  const float root = std::sqrt(least_eigenvalue);
  const float alpha = 1 + (1 - root) * (1 - root) / ((1 + root) * (1 + root));
  const float beta = 2 * alpha / (1 + least_eigenvalue);
  combine_rows(before, 1 - alpha, last, alpha - beta, before, length);
  combine_rows(before, 1, shrunk, beta, before, length);
}

/// The proximal map of total variation, by projected gradient on its dual. The dual is kept between calls, so that the
/// paper's four inner steps suffice.
class TotalVariation {
 public:
  TotalVariation(int bands, int height, int width, const Vector& nm) : order_(bands) {
    for (auto& dual : duals_) {
      dual.reshape(bands, height, width);
      std::fill_n(dual.data, dual.size(), 0);
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](int band) { return nm[band]; });
  }

  void shrink(CubeView noisy, float across, float along, CubeSpan out) const {
    for (int step = 0; step < 4; ++step) {
      add_divergence(noisy, out);
      ascend(out, across, along);
    }
    add_divergence(noisy, out);
  }

 private:
  Row row(CubeView cube, int place, int y) const {
    return {const_cast<float*>(cube.row(order_[place], y)), cube.width};
  }

  void add_divergence(CubeView noisy, CubeSpan out) const {
    const int inner = out.width - 1;
    parallel_each(out.count, [&](int place) {
      for (int y = 0; y < out.height; ++y) {
        auto sum = row(out, place, y);
        sum = row(noisy, place, y) + row(duals_[0], place, y) + row(duals_[1], place, y) + row(duals_[2], place, y);
        sum.tail(inner) -= row(duals_[0], place, y).head(inner);
        if (y > 0) sum -= row(duals_[1], place, y - 1);
        if (place > 0) sum -= row(duals_[2], place - 1, y);
      }
    });
  }

  void ascend(CubeView estimate, float across, float along) const {
    constexpr float step = 1.0F / 12;
    const int inner = estimate.width - 1;
    parallel_each(estimate.count, [&](int place) {
      Eigen::ArrayXf shrink(estimate.width);
      for (int y = 0; y < estimate.height; ++y) {
        const auto here = row(estimate, place, y);
        auto right = row(duals_[0], place, y);
        auto down = row(duals_[1], place, y);
        auto next = row(duals_[2], place, y);
        right.head(inner) += step * (here.tail(inner) - here.head(inner));
        if (y + 1 < estimate.height) down += step * (row(estimate, place, y + 1) - here);
        if (place + 1 < estimate.count)
          next = (next + step * (row(estimate, place + 1, y) - here)).min(along).max(-along);
        shrink = ((right / across).square() + (down / across).square()).max(1).rsqrt();
        right *= shrink;
        down *= shrink;
      }
    });
  }

  std::array<Cube, 3> duals_;
  std::vector<int> order_;
};

Weights dct_matrix(int size) {
  Weights matrix(size, size);
  for (int frequency = 0; frequency < size; ++frequency) {
    matrix.row(frequency) =
        ((Eigen::ArrayXd::LinSpaced(size, 0, size - 1) + 0.5) * (frequency * std::numbers::pi / size))
            .cos()
            .matrix()
            .normalized()
            .cast<float>();
  }
  return matrix;
}

/// The orthonormal DCT of each plane, in tiles: a picture's detail is local, and the time stays linear.
void transform_planes(CubeSpan cube, bool inverse) {
  constexpr int tile = 16;
  std::vector<Weights> forward(tile + 1);
  std::vector<Weights> backward(tile + 1);
  for (int size = 1; size <= tile; ++size) backward[size] = (forward[size] = dct_matrix(size)).transpose();
  if (inverse) std::swap(forward, backward);
  parallel_each(cube.count, [&](int plane) {
    Eigen::Map<Weights> picture(cube.plane(plane), cube.height, cube.width);
    for (int y = 0; y < cube.height; y += tile) {
      for (int x = 0; x < cube.width; x += tile) {
        auto block = picture.block(y, x, std::min(tile, cube.height - y), std::min(tile, cube.width - x));
        block = forward[block.rows()] * block * backward[block.cols()];
      }
    }
  });
}

}  // namespace

void solve_twist_tv(const Problem& problem, CubeSpan stokes) {
  constexpr int iterations = 40;
  const auto& nm = problem.nm;
  const auto readings = plain_readings(problem);
  const int bands = readings.count;
  const auto area = static_cast<int>(readings.area());
  const Weights rows = problem.rows.cast<float>();
  const float step = 1 / rows.rowwise().squaredNorm().maxCoeff();
  const float weight = step * noise_level(problem) * rows.col(0).mean();

  mix(channel_filter(problem.rows, nm).cast<float>(), {readings.data, readings.area()}, {stokes.data, stokes.area()},
      static_cast<int>(stokes.area()));
  const Cube spare(stokes.count, stokes.height, stokes.width);
  std::copy_n(stokes.data, stokes.size(), spare.data);
  CubeSpan last = stokes;
  CubeSpan before = spare;
  Cube missed(bands, stokes.height, stokes.width);
  Cube stepped(bands, stokes.height, stokes.width);
  Cube shrunk(bands, stokes.height, stokes.width);
  std::vector<TotalVariation> variations;
  variations.reserve(4);
  for (int component = 0; component < 4; ++component) variations.emplace_back(bands, stokes.height, stokes.width, nm);

  for (int iteration = 0; iteration < iterations; ++iteration) {
    problem.job.advance(1.0 * iteration / iterations, "TwIST");
    parallel_each(bands, [&](int band) {
      for (int component = 0; component < 4; ++component) {
        combine_rows((component == 0 ? readings : missed).plane(band), 1, last.plane(component * bands + band),
                     -rows(band, component), missed.plane(band), area);
      }
    });
    for (int component = 0; component < 4; ++component) {
      problem.job.check();
      const int first = component * bands;
      parallel_each(bands, [&](int band) {
        combine_rows(last.plane(first + band), 1, missed.plane(band), step * rows(band, component), stepped.plane(band),
                     area);
      });
      variations[component].shrink(stepped, (component == 0 ? 0.27F : 0.18F) * weight,
                                   (component == 0 ? 2.5F : 1.1F) * weight, shrunk);
      parallel_each(bands, [&](int band) {
        two_step(before.plane(first + band), last.plane(first + band), shrunk.plane(band), area, 0.1F);
      });
    }
    std::swap(last, before);
  }
  if (last.data != stokes.data) std::copy_n(last.data, last.size(), stokes.data);
  complete(problem.completion, stokes);
}

void solve_twist_sparse(const Problem& problem, CubeSpan stokes) {
  constexpr int iterations = 150;
  const auto& nm = problem.nm;
  const Matrix intensity = legendre_dct(nm, 24);
  const Matrix polarized = legendre_dct(nm, 8);
  const Matrix basis = stokes_basis(intensity, polarized);
  const Matrix forward = readings_of(problem.rows, basis);
  const double step = 1 / eigen_decomposition(forward.transpose() * forward).values[0];
  const Weights back = (step * forward.transpose()).cast<float>();
  const Weights keep =
      (Matrix::Identity(basis.cols(), basis.cols()) - step * forward.transpose() * forward).cast<float>();
  // Rougher terms are rarer, so they must stand higher above the noise.
  Eigen::ArrayXf thresholds(basis.cols());
  for (Index term = 0; term < basis.cols(); ++term) {
    const auto order =
        static_cast<double>(term < intensity.cols() ? term : (term - intensity.cols()) % polarized.cols());
    const double rarity = term < intensity.cols() ? 1.5 + 0.22 * order : 1.5 + 0.3 * order;
    thresholds[term] = static_cast<float>(step * noise_level(problem) * forward.col(term).norm() * rarity);
  }

  // The modulator acts along the spectrum only, so in the picture's DCT each frequency is a problem of its own.
  const auto readings = plain_readings(problem);
  transform_planes(readings, false);
  const auto count = static_cast<int>(basis.cols());
  const Cube coefficients(count, stokes.height, stokes.width);
  parallel_for(static_cast<int>(stokes.area()), 64, [&](int begin, int end) {
    problem.job.check();
    const int length = end - begin;
    Weights seen(count, length);
    Weights shrunk(count, length);
    mix(back, {readings.data + begin, readings.area()}, {seen.data(), length}, length);
    Weights last = Weights::Zero(count, length);
    Weights before = last;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      mix(keep, {last.data(), length}, {shrunk.data(), length}, length);
      shrunk += seen;
      for (int term = 0; term < count; ++term)
        shrunk.row(term) -= shrunk.row(term).cwiseMin(thresholds[term]).cwiseMax(-thresholds[term]);
      two_step(before.data(), last.data(), shrunk.data(), count * length, 0.01F);
      last.swap(before);
    }
    for (int term = 0; term < count; ++term)
      std::copy_n(last.row(term).data(), length, coefficients.plane(term) + begin);
  });
  transform_planes(coefficients, true);
  expand(basis, coefficients, problem.completion, stokes);
}

}  // namespace spi
