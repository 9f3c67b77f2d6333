#pragma once

#include <vector>

#include "numeric/matrix.hpp"

namespace spi {

/// A modulator known by measurement: m0..m3 against wavelength, at one or more points of the field.
class MeasuredRows {
 public:
  /// Each row of `table` is nm, m0, m1, m2, m3, and optionally the x and y of a pixel of the cube.
  explicit MeasuredRows(const std::vector<std::vector<double>>& table);

  const std::vector<std::vector<double>>& table() const { return table_; }
  bool operator==(const MeasuredRows& other) const { return table_ == other.table_; }

  bool varies_over_field() const { return points_.size() > 1; }

  /// Cubic in wavelength. Refuses wavelengths that were not measured.
  std::vector<Matrix> rows_by_point(const Vector& nm) const;
  Matrix mean_rows(const Vector& nm) const;

  /// How much each point counts at a pixel: a thin-plate spline, so a plane where the points lie on one.
  Vector weights_at(double x, double y) const;

  double fringe_frequency(double nm) const;

 private:
  struct Point {
    Eigen::Vector2d place;
    std::vector<double> nm;
    Matrix rows;
  };

  Vector spline_terms(const Eigen::Vector2d& place) const;

  std::vector<std::vector<double>> table_;
  std::vector<Point> points_;
  Eigen::Vector2d center_;
  double extent_ = 1;
  Matrix spline_;
};

}  // namespace spi
