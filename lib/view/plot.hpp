#pragma once

#include <optional>

#include "view/legend.hpp"

namespace spi {

class Pen;

struct Curve {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;  // a NaN leaves a gap
  int color = 0;          // its place in the palette
  bool dots = false;
  std::vector<double> errors = {};  // drawn as a band to each side
};

template <class Values>
std::vector<double> listed(const Values& values) {
  return {values.begin(), values.end()};
}

/// Colours that people with any colour vision can tell apart on a dark ground.
Color palette(int index);

struct Plot {
  std::string title;
  std::string x_unit;
  std::vector<Curve> curves = {};
  std::optional<Range> y_range = {};  // by default, that of the curves
  bool caution = false;
};

/// A plot's place in a picture. Its axes can be drawn once, and curves on them many times.
class Axes {
 public:
  Axes(const Plot& plot, const Box& cell, int line);

  void draw(const Pen& pen, const Plot& plot) const;
  /// A step of more than `largest_step` leaves a gap, as where an angle wraps.
  void draw_curve(const Pen& pen, const Curve& curve, double largest_step = INFINITY) const;

  const Box& area() const { return area_; }

 private:
  std::array<double, 2> point(double x, double y) const;

  Box cell_;
  Box area_;
  int line_;
  std::array<double, 2> x_;
  std::array<double, 2> y_;
};

}  // namespace spi
