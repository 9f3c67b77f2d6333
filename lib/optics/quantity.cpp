#include "optics/quantity.hpp"

#include <algorithm>
#include <cmath>

#include "optics/unseen.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optics/quantity.cpp"
#include <hwy/foreach_target.h>

#include "numeric/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// Half the angle of (x, y), from −90° to 90°, to within 0.0001° (Hastings' series). NaN at the origin.
HWY_INLINE Vec half_angle(Vec y, Vec x) {
  const auto steep = hn::Gt(hn::Abs(y), hn::Abs(x));
  const Vec slope = hn::Abs(hn::IfThenElse(steep, x, y) / hn::IfThenElse(steep, y, x));
  const Vec square = slope * slope;
  Vec series = all(-0.01172120F);
  for (const float term : {0.05265332F, -0.11643287F, 0.19354346F, -0.33262347F, 0.99997726F})
    series = hn::MulAdd(series, square, all(term));
  Vec angle = series * slope * all(90 / std::numbers::pi_v<float>);
  angle = hn::IfThenElse(steep, all(45) - angle, angle);
  angle = hn::IfThenElse(hn::Lt(x, all(0)), all(90) - angle, angle);
  return hn::IfThenElse(hn::Lt(y, all(0)), hn::Neg(angle), angle);
}

void evaluate_row(const Formula& formula, const std::array<const float*, 4>& stokes, float* out, int length) {
  const auto each = [&](const auto& value) HWY_ATTR {
    for_vectors(length, [&](int x, int count) HWY_ATTR {
      store(value([&](int component) HWY_ATTR { return load(stokes[component] + x, count); }), out + x, count);
    });
  };
  const auto lit = [](Vec s0, Vec value) HWY_ATTR { return hn::IfThenElse(hn::Gt(s0, all(0)), value, unknown()); };
  const auto norm = [](Vec a, Vec b, Vec c) HWY_ATTR { return hn::Sqrt(hn::MulAdd(a, a, hn::MulAdd(b, b, c * c))); };
  // Divided first, so that no unit of intensity overflows when squared.
  const auto degree = [&](const auto& s, Vec s3) HWY_ATTR {
    const Vec scale = all(1) / s(0);
    return lit(s(0), at_most(norm(s(1) * scale, s(2) * scale, s3 * scale), all(1)));
  };
  if (formula.weights) {
    return each([&](const auto& s) HWY_ATTR {
      Vec sum = all(0);
      for (int component = 0; component < 4; ++component) {
        if (const double weight = (*formula.weights)[component]; weight != 0)
          sum = hn::MulAdd(s(component), all(static_cast<float>(weight)), sum);
      }
      return sum;
    });
  }
  switch (formula.quantity) {
    case Quantity::dolp:
      return each([&](const auto& s) HWY_ATTR { return degree(s, all(0)); });
    case Quantity::dop:
      return each([&](const auto& s) HWY_ATTR { return degree(s, s(3)); });
    case Quantity::docp:
      return each([&](const auto& s) HWY_ATTR { return lit(s(0), at_least(at_most(s(3) / s(0), all(1)), all(-1))); });
    case Quantity::aolp:
      return each([&](const auto& s) HWY_ATTR {
        const Vec angle = half_angle(s(2), s(1));
        const Vec turned = hn::IfThenElse(hn::Lt(angle, all(0)), angle + all(180), angle);
        return lit(s(0), hn::IfThenZeroElse(hn::Ge(turned, all(180)), turned));
      });
    case Quantity::ellipticity:
      return each([&](const auto& s)
                      HWY_ATTR { return lit(s(0), half_angle(s(3) / s(0), norm(s(1) / s(0), s(2) / s(0), all(0)))); });
    default:
      return each([&](const auto& s) HWY_ATTR {
        const Vec glare = s(0) * hn::IfThenZeroElse(hn::Le(s(0), all(0)), degree(s, all(0)));
        if (formula.quantity == Quantity::glare) return glare;
        return (formula.quantity == Quantity::min_intensity ? s(0) - glare : s(0) + glare) * all(0.5F);
      });
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {
namespace {

HWY_EXPORT(evaluate_row);

constexpr std::array linear{true, true, true, false};
constexpr std::array<QuantityInfo, 14> table{{
    {"s0", "S0", "Intensity", Measure::intensity, {true, false, false, false}},
    {"s1", "S1", "0 less 90 degrees", Measure::signed_intensity, {false, true, false, false}},
    {"s2", "S2", "45 less 135 degrees", Measure::signed_intensity, {false, false, true, false}},
    {"s3", "S3", "One handedness less the other", Measure::signed_intensity, {false, false, false, true}},
    {"dolp", "DoLP", "Degree of linear polarization, 0 to 1", Measure::degree, linear},
    {"aolp",
     "AoLP",
     "Angle of linear polarization, 0 to 180 degrees counter-clockwise from horizontal",
     Measure::angle,
     {false, true, true, false}},
    {"docp",
     "DoCP",
     "Degree of circular polarization, S3 / S0, -1 to 1",
     Measure::signed_degree,
     {true, false, false, true}},
    {"dop", "DoP", "Degree of polarization, 0 to 1", Measure::degree, {true, true, true, true}},
    {"ellipticity",
     "Ellipticity",
     "Ellipticity angle, -45 to 45 degrees",
     Measure::ellipticity,
     {false, true, true, true}},
    {"analyzer", "Behind an analyzer", "Intensity behind an ideal polarizer at angle=", Measure::intensity, linear},
    {"min-intensity", "Least intensity", "The least intensity behind any polarizer: glare removed", Measure::intensity,
     linear},
    {"max-intensity", "Greatest intensity", "The greatest intensity behind any polarizer: with all the glare",
     Measure::intensity, linear},
    {"glare", "Glare", "The greatest less the least intensity: glare alone", Measure::intensity, linear},
    {"error", "Error", "One standard deviation: the RMS length of the error in (S1, S2, S3) / S0", Measure::error, {}},
}};

}  // namespace

std::span<const QuantityInfo> quantities() { return table; }
const QuantityInfo& info_of(Quantity quantity) { return table[static_cast<int>(quantity)]; }

std::optional<Quantity> quantity_named(std::string_view name) {
  const auto found = std::ranges::find(table, name, &QuantityInfo::name);
  return found == table.end() ? std::nullopt : std::optional(static_cast<Quantity>(found - table.begin()));
}

Formula Formula::of(Quantity quantity, double analyzer_deg) {
  Formula formula{quantity};
  if (quantity <= Quantity::s3) formula.weights.emplace()[static_cast<int>(quantity)] = 1;
  if (quantity == Quantity::analyzer) {
    const auto row = Polarizer{analyzer_deg}.row();
    Eigen::RowVector4d::Map(formula.weights.emplace().data()) = (row.array().abs() < 1e-12).select(0, row);
  }
  return formula;
}

Standing standing_of(const Formula& formula, const Format& stokes) {
  auto unseen = stokes.unseen;
  if (stokes.components == 3) unseen.push_back({0, 0, 0, 1});
  auto standing = Standing::measured;
  for (const auto& direction : unseen) {
    double change = 0;
    for (int component = 0; component < 4; ++component) {
      const double weight = formula.weights ? (*formula.weights)[component] : 0;
      const bool used = formula.weights ? weight != 0 : info_of(formula.quantity).uses[component];
      if (used && std::abs(direction[component]) > 0.999) return Standing::not_measured;
      change += formula.weights ? weight * direction[component] : used ? std::abs(direction[component]) : 0;
    }
    if (std::abs(change) > unseen_share)
      standing = formula.quantity == Quantity::aolp ? Standing::not_measured : Standing::assumed;
  }
  return standing;
}

void evaluate(const Formula& formula, const std::array<const float*, 4>& stokes, float* out, int length) {
  HWY_DYNAMIC_DISPATCH(evaluate_row)(formula, stokes, out, length);
}

}  // namespace spi
#endif
