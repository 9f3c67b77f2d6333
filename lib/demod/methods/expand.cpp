#include "demod/methods/expand.hpp"

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "demod/methods/expand.cpp"
#include <hwy/foreach_target.h>

#include "numeric/mix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// The part of a completion that is not linear.
class Limits {
 public:
  explicit Limits(const Completion& completion)
      : slack_(completion.slack.cast<float>()),
        bend_(slack_.tail(3).squaredNorm() - slack_[0] * slack_[0]),
        has_slack_(bend_ > 0) {}

  HWY_INLINE void apply(Vec (&s)[4]) const {
    if (has_slack_) take_up_slack(s);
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
               limits.apply(s);
               for (int component = 0; component < 4; ++component) stream(s[component], out[component] + x, count);
             });
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(expand_pixels);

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
