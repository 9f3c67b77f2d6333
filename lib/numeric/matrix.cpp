#include "numeric/matrix.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/matrix.cpp"
#include <hwy/foreach_target.h>

#include "numeric/mix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

void mix_rows(const float* weights, int outputs, int inputs, Rows<const float> in, Rows<float> out, int length) {
  for (int first = 0; first < outputs; first += 4) {
    const int count = std::min(4, outputs - first);
    const float* four[4];
    for (int row = 0; row < 4; ++row) four[row] = weights + std::ptrdiff_t{first + std::min(row, count - 1)} * inputs;
    mix_four(four, inputs, in, length, [&](int x, int used, Vec(&sums)[4]) HWY_ATTR {
      for (int row = 0; row < 4; ++row) {
        if (row < count) store(sums[row], out[first + row] + x, used);
      }
    });
  }
}

using Factor = Eigen::Ref<const Matrix>;

/// Four columns of the product, from `row` on in tiles of two vectors, and what those leave in narrower ones.
template <int width>
HWY_INLINE void add_product_columns(const Factor& left, const double* const (&right)[4], double factor,
                                    double* const (&out)[4], Index row) {
  const hn::CappedTag<double, std::max(1, width / 2)> tag;
  constexpr int each = hn::MaxLanes(tag);
  constexpr int vectors = std::min(width, 2);
  for (; row + vectors * each <= left.rows(); row += vectors * each) {
    hn::Vec<decltype(tag)> sums[vectors][4];
    for (auto& four : sums) four[0] = four[1] = four[2] = four[3] = hn::Zero(tag);
    const double* at = left.data() + row;
    for (Index inner = 0; inner < left.cols(); ++inner, at += left.outerStride()) {
#pragma GCC unroll 2
      for (Index v = 0; v < vectors; ++v) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; ++k)
          sums[v][k] = hn::MulAdd(hn::LoadU(tag, at + v * each), hn::Set(tag, right[k][inner]), sums[v][k]);
      }
    }
#pragma GCC unroll 2
    for (Index v = 0; v < vectors; ++v) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        if (!out[k]) continue;
        double* to = out[k] + row + v * each;
        hn::StoreU(hn::MulAdd(sums[v][k], hn::Set(tag, factor), hn::LoadU(tag, to)), tag, to);
      }
    }
  }
  if constexpr (width > 1) add_product_columns<width / 2>(left, right, factor, out, row);
}

void add_matrix_product(const Factor& left, const Factor& right, double factor, Eigen::Ref<Matrix>& out) {
  for (Index first = 0; first < right.cols(); first += 4) {
    const double* from[4];
    double* to[4];
    for (int k = 0; k < 4; ++k) {
      from[k] = right.col(std::min(first + k, right.cols() - 1)).data();
      to[k] = first + k < right.cols() ? out.col(first + k).data() : nullptr;
    }
    add_product_columns<lanes>(left, from, factor, to, 0);
  }
}

void add_products(Rows<const float> rows, int count, int length, double* moment) {
  constexpr int tile = lanes == 16 ? 4 : 3;
  for (int i = 0; i < count; i += tile) {
    for (int j = 0; j <= i; j += tile) {
      Vec sums[tile][tile];
      for (auto& row : sums) std::fill_n(row, tile, all(0));
      for_vectors(length, [&](int x, int used) HWY_ATTR {
        for (int a = 0; a < tile; ++a) {
          const Vec left = load(rows[std::min(i + a, count - 1)] + x, used);
          for (int b = 0; b < tile; ++b) {
            sums[a][b] = hn::MulAdd(left, load(rows[std::min(j + b, count - 1)] + x, used), sums[a][b]);
          }
        }
      });
      for (int a = 0; a < tile; ++a) {
        for (int b = 0; b < tile; ++b) {
          if (i + a >= count || j + b >= count) continue;
          const double sum = hn::GetLane(hn::SumOfLanes(f32, sums[a][b]));
          moment[(i + a) * count + j + b] += sum;
          if (i != j) moment[(j + b) * count + i + a] += sum;
        }
      }
    }
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(mix_rows);
HWY_EXPORT(add_matrix_product);
HWY_EXPORT(add_products);

void add_product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right, double factor,
                 Eigen::Ref<Matrix> out) {
  if (left.size() > 0) HWY_DYNAMIC_DISPATCH(add_matrix_product)(left, right, factor, out);
}

Matrix product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right) {
  Matrix out = Matrix::Zero(left.rows(), right.cols());
  add_product(left, right, 1, out);
  return out;
}

void mix(const Weights& weights, Rows<const float> in, Rows<float> out, int length) {
  constexpr int tile = 512;  // so that the inputs stay in cache for all the outputs
  for (int x = 0; x < length; x += tile) {
    HWY_DYNAMIC_DISPATCH(mix_rows)
    (weights.data(), static_cast<int>(weights.rows()), static_cast<int>(weights.cols()), {in.data + x, in.stride},
     {out.data + x, out.stride}, std::min(tile, length - x));
  }
}

void add_moment(Rows<const float> rows, int length, Matrix& moment) {
  HWY_DYNAMIC_DISPATCH(add_products)(rows, static_cast<int>(moment.rows()), length, moment.data());
}

}  // namespace spi
#endif
