#include "view/plot.hpp"

#include <cmath>

#include "view/pen.hpp"

namespace spi {
namespace {

constexpr Color grid = 0xFF3A3C44;

std::array<double, 2> extent(const Plot& plot, std::vector<double> Curve::*values, double margin) {
  double low = INFINITY;
  double high = -low;
  for (const auto& curve : plot.curves) {
    for (const double value : curve.*values) {
      low = std::isfinite(value) ? std::min(low, value) : low;
      high = std::isfinite(value) ? std::max(high, value) : high;
    }
  }
  if (low > high) return {0, 1};
  const double room = high - low > 1e-9 * std::abs(high) ? margin * (high - low) : std::max(1.0, 0.1 * std::abs(high));
  return {low - room, high + room};
}

std::vector<double> ticks_in(const std::array<double, 2>& range, int most) {
  const double least_step = (range[1] - range[0]) / std::max(most, 2);
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  double step = decade * (least_step <= decade ? 1 : least_step <= 2 * decade ? 2 : least_step <= 5 * decade ? 5 : 10);
  if (range == std::array{0.0, 180.0}) step = 45;
  std::vector<double> ticks;
  for (double count = std::ceil(range[0] / step - 1e-6); count <= range[1] / step + 1e-6 && ticks.size() < 20; ++count)
    ticks.push_back(count * step + 0.0);
  return ticks;
}

}  // namespace

Color palette(int index) {
  // After Okabe and Ito.
  constexpr std::array<Color, 8> colors{0xFF56B4E9, 0xFFE69F00, 0xFF2EC99A, 0xFFCC79A7,
                                        0xFFF0E442, 0xFFE8632A, 0xFF6F86F5, 0xFFCCCCCC};
  return colors[index % colors.size()];
}

Axes::Axes(const Plot& plot, const Box& cell, int line)
    : cell_(cell),
      area_{cell.x + 3 * line, cell.y + 3 * line / 2, cell.width - 4 * line, cell.height - 3 * line},
      line_(line),
      x_(extent(plot, &Curve::x, 0.02)),
      y_(plot.y_range ? std::array<double, 2>{plot.y_range->low, plot.y_range->high} : extent(plot, &Curve::y, 0.06)) {}

std::array<double, 2> Axes::point(double x, double y) const {
  return {area_.x + (x - x_[0]) / (x_[1] - x_[0]) * area_.width,
          area_.y + std::clamp((y_[1] - y) / (y_[1] - y_[0]), -0.02, 1.02) * area_.height};
}

void Axes::draw(const Pen& pen, const Plot& plot) const {
  int x = area_.x;
  const auto add_word = [&](const std::string& text, Color color) {
    const int room = cell_.x + cell_.width - x;
    if (room > 2 * line_) x += pen.write(text, {x, cell_.y + line_ / 8, room, line_}, color) + line_ * 2 / 3;
  };
  add_word(plot.title, plot.caution ? caution : ink);
  for (const auto& curve : plot.curves) {
    if (!curve.name.empty()) add_word(curve.name, palette(curve.color));
  }
  for (const double tick : ticks_in(y_, area_.height / (3 * line_ / 2))) {
    const auto y = static_cast<int>(point(x_[0], tick)[1]);
    pen.fill({area_.x, y, area_.width, 1}, grid);
    pen.write(cat(tick), {cell_.x - line_ / 2, y - line_ / 2, 3 * line_ + line_ / 4, line_}, ink, PANGO_ALIGN_RIGHT);
  }
  const auto ticks = ticks_in(x_, area_.width / (3 * line_));
  for (const double tick : ticks) {
    const auto at = static_cast<int>(point(tick, y_[0])[0]);
    pen.fill({at, area_.y, 1, area_.height}, grid);
    pen.write(tick == ticks.back() && !plot.x_unit.empty() ? cat(tick, " ", plot.x_unit) : cat(tick),
              {at - 3 * line_, area_.y + area_.height + line_ / 4, 6 * line_, line_}, ink, PANGO_ALIGN_CENTER);
  }
}

void Axes::draw_curve(const Pen& pen, const Curve& curve, double largest_step) const {
  std::vector<std::array<double, 2>> stroke;
  std::vector<std::array<double, 2>> upper;
  std::vector<std::array<double, 2>> lower;
  const auto finish = [&] {
    upper.insert(upper.end(), lower.rbegin(), lower.rend());
    if (!upper.empty()) pen.shade(upper, palette(curve.color));
    upper.clear();
    lower.clear();
    if (stroke.size() == 1) {
      pen.dot(stroke[0], 2.2, palette(curve.color));
    } else {
      pen.stroke(stroke, 1.6, palette(curve.color));
    }
    stroke.clear();
  };
  for (std::size_t index = 0; index < curve.x.size(); ++index) {
    const bool known = std::isfinite(curve.x[index] + curve.y[index]);
    if (!stroke.empty() && (!known || curve.dots || std::abs(curve.y[index] - curve.y[index - 1]) > largest_step))
      finish();
    if (!known) continue;
    stroke.push_back(point(curve.x[index], curve.y[index]));
    if (curve.errors.empty() || std::isnan(curve.errors[index])) continue;
    upper.push_back(point(curve.x[index], curve.y[index] + curve.errors[index]));
    lower.push_back(point(curve.x[index], curve.y[index] - curve.errors[index]));
  }
  finish();
}

}  // namespace spi
