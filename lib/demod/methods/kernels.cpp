#include "demod/methods/kernels.hpp"

#include "base/parallel.hpp"
#include "numeric/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "demod/methods/kernels.cpp"
#include <hwy/foreach_target.h>

#include "numeric/mix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// The part of a completion that is not linear, and what is physical.
class Limits {
 public:
  explicit Limits(const Completion& completion)
      : slack_(completion.slack.cast<float>()),
        bend_(slack_.tail(3).squaredNorm() - slack_[0] * slack_[0]),
        has_slack_(bend_ > 0) {}

  HWY_INLINE void apply(Vec (&s)[4], Vec least_s0) const {
    if (has_slack_) take_up_slack(s);
    s[0] = at_least(s[0], least_s0);
    // Divided first, so that no unit of intensity overflows when squared.
    const Vec per_s0 = all(1) / hn::Max(s[0], all(std::numeric_limits<float>::min()));
    const Vec state[4] = {s[0], s[1] * per_s0, s[2] * per_s0, s[3] * per_s0};
    const Vec squared_degree = polarized_square(state);
    constexpr float just_under_one = 0.999999F;  // so that rounding leaves no degree above 1
    const auto over = hn::Gt(squared_degree, all(just_under_one));
    if (hn::AllFalse(f32, over)) return;
    const Vec scale = hn::IfThenElse(over, all(just_under_one) / hn::Sqrt(squared_degree), all(1));
    for (int component = 1; component < 4; ++component) s[component] *= scale;
  }

 private:
  static HWY_INLINE Vec polarized_square(const Vec (&s)[4]) {
    return hn::MulAdd(s[1], s[1], hn::MulAdd(s[2], s[2], s[3] * s[3]));
  }

  /// Moves along the unseen direction just until the degree of polarization is 1, or as near to that as it gets.
  HWY_INLINE void take_up_slack(Vec (&s)[4]) const {
    const Vec excess = hn::NegMulAdd(s[0], s[0], polarized_square(s));
    const auto over = hn::And(hn::Gt(excess, all(0)), hn::Gt(s[0], all(0)));
    if (hn::AllFalse(f32, over)) return;
    const Vec half_slope = s[0] * all(slack_[0]);
    const Vec root = hn::Sqrt(hn::Max(hn::NegMulAdd(all(bend_), excess, half_slope * half_slope), all(0)));
    const Vec step = hn::IfThenElseZero(over, (half_slope - root) * all(1 / bend_));
    for (int component = 0; component < 4; ++component)
      s[component] = hn::MulAdd(step, all(slack_[component]), s[component]);
  }

  Eigen::Vector4f slack_;
  float bend_;
  bool has_slack_;
};

void expand_pixels(const Weights& spectra, Rows<const float> coefficients, const Completion& completion,
                   Rows<float> stokes, int length) {
  const Limits limits(completion);
  const auto bands = spectra.rows() / 4;
  for (Index band = 0; band < bands; ++band) {
    const float* weights[4];
    float* out[4];
    for (int component = 0; component < 4; ++component) {
      weights[component] = spectra.row(component * bands + band).data();
      out[component] = stokes[component * bands + band];
    }
    mix_four(weights, static_cast<int>(spectra.cols()), coefficients, length,
             [&](int x, int count, Vec(&s)[4]) HWY_ATTR {
               limits.apply(s, all(0));
               for (int component = 0; component < 4; ++component) stream(s[component], out[component] + x, count);
             });
  }
}

/// Neighbors have different matrices, so the vectors run along the bands, and tiles are transposed afterward.
void expand_tiles(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                  const Completion& completion, CubeSpan stokes) {
  constexpr int tile = 64;  // pixels; both buffers stay in the first cache
  const Limits limits(completion);
  const int bands = stokes.count / 4;
  const std::ptrdiff_t stride = padded(bands);
  const std::ptrdiff_t row_length = map_row_length(bands);
  HWY_ALIGN float by_pixel[tile][4][lanes] = {};
  HWY_ALIGN float by_band[4][lanes][tile];
  const int score_count = scores.count;
  Eigen::MatrixXf own(score_count + 1, count);  // each pixel's scores, and then its least S0
  for (int score = 0; score < score_count; ++score)
    own.row(score) = Eigen::RowVectorXf::Map(scores.plane(score) + first, count);
  for (int pixel = 0; pixel < count; ++pixel) {
    const float* least = matrices[labels[first + pixel]] + 4 * stride;
    float sum = 0;
    for (int score = 0; score < score_count; ++score) sum += least[score * row_length] * own(score, pixel);
    own(score_count, pixel) = std::max(sum, 0.0F);
  }
  for (int band = 0; band < bands; band += lanes) {
    for (int begin = 0; begin < count; begin += tile) {
      const int length = std::min(tile, count - begin);
      for (int pixel = 0; pixel < length; ++pixel) {
        const float* row = matrices[labels[first + begin + pixel]] + band;
        const float* values = &own(0, begin + pixel);
        Vec s[4] = {all(0), all(0), all(0), all(0)};
        for (int score = 0; score < score_count; ++score, row += row_length) {
#pragma GCC unroll 4
          for (int component = 0; component < 4; ++component)
            s[component] = hn::MulAdd(load(row + component * stride), all(values[score]), s[component]);
        }
        limits.apply(s, all(values[score_count]));
        for (int component = 0; component < 4; ++component) store(s[component], by_pixel[pixel][component]);
      }
      transpose({by_pixel[0][0], std::ptrdiff_t{4} * lanes}, length, 4 * lanes, {by_band[0][0], tile});
      for (int component = 0; component < 4; ++component) {
        for (int lane = 0; lane < std::min(lanes, bands - band); ++lane) {
          float* out = stokes.plane(component * bands + band + lane) + first + begin;
          for_vectors(length,
                      [&](int x, int used) HWY_ATTR { stream(load(by_band[component][lane] + x), out + x, used); });
        }
      }
    }
  }
}

void blend_pixels(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                  CubeSpan out) {
  constexpr int together = 8;  // pixels, whose sums do not wait for each other
  constexpr int ahead = 128;
  const hn::CappedTag<float, blends_at_once> tag;
  constexpr int each = hn::MaxLanes(tag);
  const std::ptrdiff_t end = first + count;
  for (std::ptrdiff_t at = first; at < end; at += together) {
    for (int blend = 0; blend < out.count; blend += each) {
      std::ptrdiff_t pixels[together];
      const float* rows[together];
      hn::Vec<decltype(tag)> sums[together];
#pragma GCC unroll 8
      for (int k = 0; k < together; ++k) {
        pixels[k] = std::min(at + k, end - 1);
        rows[k] = matrices[labels[pixels[k]]] + blend;
        sums[k] = hn::Zero(tag);
      }
      for (std::ptrdiff_t score = 0; score < scores.count; ++score) {
        const float* values = scores.plane(score);
        __builtin_prefetch(values + std::min(at + ahead, end));
#pragma GCC unroll 8
        for (int k = 0; k < together; ++k)
          sums[k] =
              hn::MulAdd(hn::LoadU(tag, rows[k] + score * blends_at_once), hn::Set(tag, values[pixels[k]]), sums[k]);
      }
#pragma GCC unroll 8
      for (int k = 0; k < together; ++k) {
        float own[each];
        hn::StoreU(sums[k], tag, own);
        for (int lane = 0; lane < std::min(each, out.count - blend); ++lane)
          out.plane(blend + lane)[pixels[k]] = own[lane];
      }
    }
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(expand_pixels);
HWY_EXPORT(expand_tiles);
HWY_EXPORT(blend_pixels);

void blend_labeled(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                   CubeSpan out) {
  HWY_DYNAMIC_DISPATCH(blend_pixels)(matrices, labels, scores, first, count, out);
}

void expand_labeled(const float* const* matrices, const Label* labels, CubeView scores, std::ptrdiff_t first, int count,
                    const Completion& completion, CubeSpan stokes) {
  HWY_DYNAMIC_DISPATCH(expand_tiles)(matrices, labels, scores, first, count, completion, stokes);
}

void expand(const Matrix& spectra, CubeView coefficients, const Completion& completion, CubeSpan stokes) {
  const auto bands = spectra.rows() / 4;
  Weights completed = Weights::Zero(spectra.rows(), spectra.cols());
  for (int to = 0; to < 4; ++to) {
    for (int from = 0; from < 4; ++from) {
      completed.middleRows(to * bands, bands) +=
          (completion.projection(to, from) * spectra.middleRows(from * bands, bands)).cast<float>();
    }
  }
  constexpr int tile = 512;  // pixels whose coefficients stay in the first cache for all bands
  parallel_for(static_cast<int>(stokes.area()), 8 * tile, [&](int begin, int end) {
    for (int at = begin; at < end; at += tile) {
      HWY_DYNAMIC_DISPATCH(expand_pixels)
      (completed, {coefficients.data + at, coefficients.area()}, completion, {stokes.data + at, stokes.area()},
       std::min(tile, end - at));
    }
  });
}

void complete(const Completion& completion, CubeSpan stokes) {
  const int bands = stokes.count / 4;
  const Weights projection = completion.projection.cast<float>();
  const auto stride = stokes.area() * bands;
  parallel_each(bands, [&](int band) {
    HWY_DYNAMIC_DISPATCH(expand_pixels)
    (projection, {stokes.plane(band), stride}, completion, {stokes.plane(band), stride},
     static_cast<int>(stokes.area()));
  });
}

}  // namespace spi
#endif
