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
HWY_EXPORT(add_products);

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
