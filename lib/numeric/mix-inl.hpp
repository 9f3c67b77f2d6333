// The register tile of a matrix product, for kernels that do more with the sums than store them.
#if defined(SPI_NUMERIC_MIX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPI_NUMERIC_MIX_INL
#undef SPI_NUMERIC_MIX_INL
#else
#define SPI_NUMERIC_MIX_INL
#endif

#include "numeric/matrix.hpp"
#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

template <int vectors, class Finish>
HWY_INLINE void mix_tile(const float* const (&weights)[4], int inputs, Rows<const float> in, int x, int used,
                         const Finish& finish) {
  Vec sums[vectors][4];
#pragma GCC unroll 4
  for (auto& four : sums) four[0] = four[1] = four[2] = four[3] = all(0);
  for (int input = 0; input < inputs; ++input) {
    const float* row = in[input] + x;
#pragma GCC unroll 4
    for (std::ptrdiff_t v = 0; v < vectors; ++v) {
      const Vec value = load(row + v * lanes, used);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) sums[v][k] = hn::MulAdd(value, all(weights[k][input]), sums[v][k]);
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; ++v) finish(x + v * lanes, used, sums[v]);
}

/// Calls `finish(x, used, sums)` for each vector of the four rows weights[k] × in.
template <class Finish>
HWY_INLINE HWY_FLATTEN void mix_four(const float* const (&weights)[4], int inputs, Rows<const float> in, int length,
                                     const Finish& finish) {
  constexpr int vectors = lanes == 16 ? 4 : 2;  // as many as the registers hold
  int x = 0;
  for (; x + vectors * lanes <= length; x += vectors * lanes) mix_tile<vectors>(weights, inputs, in, x, lanes, finish);
  for (; x + lanes <= length; x += lanes) mix_tile<1>(weights, inputs, in, x, lanes, finish);
  if (x < length) mix_tile<1>(weights, inputs, in, x, length - x, finish);
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
