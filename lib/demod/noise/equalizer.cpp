#include "demod/noise/equalizer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/kernels.hpp"
#include "numeric/linear_algebra.hpp"

namespace spi {
namespace {

/// Readings of a generic scene: where they are taken along the spectrum, and through which rows.
struct Sampling {
  Vector positions;
  Matrix rows;
};

/// Its finest term passes whatever the fringes do not explain, such as lines, up to the limit of the sampling.
Matrix covariance(const Sampling& first, const Sampling& second, double band_step) {
  const auto over = [&](double length) { return rbf_kernel(first.positions, second.positions, length); };
  constexpr double paint_length = 0.15;  // of the range's half
  constexpr double paint_share = 0.03;
  constexpr double line_length = 0.8;  // of the step between bands
  constexpr double line_share = 3e-4;
  constexpr double polarized_share = 0.1;  // each component's variance, for states that fill the Poincaré sphere
  const Matrix smooth = over(1) + paint_share * over(paint_length);
  return (smooth + line_share * over(line_length * band_step))
             .cwiseProduct(first.rows.col(0) * second.rows.col(0).transpose()) +
         polarized_share *
             smooth.cwiseProduct(first.rows.rightCols(3).lazyProduct(second.rows.rightCols(3).transpose()));
}

/// The identity, plus the expected difference between the wanted readings and those that `mixing` makes of `actual`.
Weights equalizing_matrix(const Sampling& wanted, const Sampling& actual, const Matrix& mixing) {
  const double step = 2.0 / static_cast<double>(std::min(wanted.rows.rows(), actual.rows.rows()));
  constexpr double noise_share = 3e-6;  // of a reading's square; so small that the filter shrinks no fringe
  const double noise = noise_share * wanted.rows.col(0).squaredNorm() / static_cast<double>(wanted.rows.rows());
  const Matrix held = sandwich(mixing, covariance(actual, actual, step));
  const Matrix difference = product(mixing, covariance(actual, wanted, step)) - held;
  const Matrix identity = Matrix::Identity(held.rows(), held.rows());
  return (identity +
          Cholesky(held + noise * (product(mixing, mixing.transpose()) + identity)).solve(difference).transpose())
      .cast<float>();
}

}  // namespace

Equalizer Equalizer::for_remap(const LensletCamera& camera, const Modulator& modulator, const Job& job) {
  const auto strips = plan_strips(camera);
  const auto& nm = camera.centers_nm;
  const Sampling wanted{positions_of(nm), modulator.measurement_matrix(camera.filter.bands_at(nm))};
  Equalizer equalizer;
  equalizer.matrices_.resize(strips.size());
  equalizer.parts_.resize(camera.side);
  for (int index = 0; index < std::ssize(strips); ++index)
    equalizer.parts_[strips[index].y].push_back({strips[index].x_begin, strips[index].x_end, index});
  parallel_each(static_cast<int>(strips.size()), [&](int index) {
    job.check();
    const auto& strip = strips[index];
    auto& matrix = equalizer.matrices_[index];
    matrix.setIdentity(nm.size(), nm.size());
    if (std::ranges::any_of(strip.taps, &std::vector<Tap>::empty)) return;  // its readings are NaN anyway
    Matrix mixing = Matrix::Zero(nm.size(), strip.nm.size());
    for (Index band = 0; band < nm.size(); ++band) {
      for (const auto& [sample, weight] : strip.taps[band]) mixing(band, sample) = weight;
    }
    const Vector positions = (2 * strip.nm.array() - nm.minCoeff() - nm.maxCoeff()) / (nm.maxCoeff() - nm.minCoeff());
    // Measured rows end where the bands do.
    const Vector sampled = modulator.measured ? strip.nm.cwiseMax(nm.minCoeff()).cwiseMin(nm.maxCoeff()) : strip.nm;
    matrix =
        equalizing_matrix(wanted, {positions, modulator.measurement_matrix(camera.filter.bands_at(sampled))}, mixing);
  });
  return equalizer;
}

Equalizer Equalizer::for_field(const MeasuredRows& measured, const Vector& nm, int width, int height, const Job& job) {
  constexpr int most_cells = 32;  // to a side
  const int cell_width = ceil_div(ceil_div(width, most_cells), 4) * 4;
  const int cell_height = ceil_div(height, most_cells);
  const int columns = ceil_div(width, cell_width);
  const auto by_point = measured.rows_by_point(nm);
  const Sampling wanted{positions_of(nm), measured.mean_rows(nm)};
  Equalizer equalizer;
  equalizer.parts_.resize(height);
  for (int y = 0; y < height; ++y) {
    for (int column = 0; column < columns; ++column) {
      equalizer.parts_[y].push_back(
          {column * cell_width, std::min(width, (column + 1) * cell_width), y / cell_height * columns + column});
    }
  }
  equalizer.matrices_.resize(equalizer.parts_.back().back().matrix + 1);
  parallel_each(static_cast<int>(equalizer.matrices_.size()), [&](int cell) {
    job.check();
    const int top = cell / columns * cell_height;
    const auto& part = equalizer.parts_[top][cell % columns];
    const Vector weights = measured.weights_at((part.x_begin + part.x_end - 1) / 2.0,
                                               (top + std::min(height, top + cell_height) - 1) / 2.0);
    Sampling actual{wanted.positions, Matrix::Zero(nm.size(), 4)};
    for (Index point = 0; point < weights.size(); ++point) actual.rows += weights[point] * by_point[point];
    equalizer.matrices_[cell] = equalizing_matrix(wanted, actual, Matrix::Identity(nm.size(), nm.size()));
  });
  return equalizer;
}

void Equalizer::apply_row(int y, int width, Bin bin, Rows<const float> in, Rows<float> out, int count) const {
  Weights mean;
  for_parts(y, width, [&](int x_begin, int x_end, const Weights* matrix) {
    // The rows' matrices differ little, so their mean serves for the rows' mean.
    if (matrix && bin.rows > 1) {
      mean = *matrix;
      for (int row = 1; row < bin.rows; ++row) mean += *at(x_begin, y + row);
      matrix = &(mean /= static_cast<float>(bin.rows));
    }
    const int begin = std::min(ceil_div(x_begin, bin.columns), width / bin.columns);
    const int length = std::max(0, x_end / bin.columns - begin);
    if (matrix) mix(*matrix, {in.data + begin, in.stride}, {out.data + begin, out.stride}, length);
    for (int band = 0; band < count; ++band) {
      if (!matrix) std::copy_n(in[band], length, out[band]);
      if (x_begin / bin.columns < begin) out[band][x_begin / bin.columns] = not_a_number;
    }
  });
}

void Equalizer::apply(CubeView in, CubeSpan out) const {
  parallel_each(in.height, [&](int y) {
    apply_row(y, in.width, {}, {in.row(0, y), in.area()}, {out.row(0, y), out.area()}, in.count);
  });
}

}  // namespace spi
