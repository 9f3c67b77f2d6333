#include "optics/measured_rows.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "base/error.hpp"
#include "numeric/interpolation.hpp"
#include "numeric/least_squares.hpp"

namespace spi {

MeasuredRows::MeasuredRows(const std::vector<std::vector<double>>& table) : table_(table), center_(0, 0) {
  constexpr std::size_t most_points = 1024;
  std::map<std::pair<double, double>, std::map<double, Eigen::RowVector4d>> by_place;
  for (const auto& row : table) {
    const auto place = row.size() == 7 ? std::pair(row[5], row[6]) : std::pair(0.0, 0.0);
    if (!by_place[place].emplace(row[0], Eigen::RowVector4d(row[1], row[2], row[3], row[4])).second) {
      throw Error(Fault::settings, "lists ", row[0],
                  " nm twice for one point. For several field points, add the columns x and y");
    }
  }
  if (by_place.empty() || by_place.size() > most_points)
    throw Error(Fault::settings, "must have 1 to ", most_points, " field points");
  for (const auto& [place, by_nm] : by_place) {
    if (by_nm.size() < 4) throw Error(Fault::settings, "needs at least four wavelengths at each field point");
    Point point{{place.first, place.second}, {}, Matrix(by_nm.size(), 4)};
    for (const auto& [nm, row] : by_nm) {
      point.rows.row(std::ssize(point.nm)) = row;
      point.nm.push_back(nm);
    }
    center_ += point.place / by_place.size();
    points_.push_back(std::move(point));
  }
  for (const auto& point : points_) extent_ = std::max(extent_, (point.place - center_).norm());

  const auto count = std::ssize(points_);
  Matrix system = Matrix::Zero(count + 3, count + 3);
  for (Index point = 0; point < count; ++point) system.col(point) = spline_terms(points_[point].place);
  system.topRightCorner(count, 3) = system.bottomLeftCorner(3, count).transpose();
  // A spline through many points is poorly conditioned, and all its directions are needed.
  spline_ = regress(system, Matrix::Identity(count + 3, count + 3), {.rank_threshold = 1e-13}).topRows(count);
}

Vector MeasuredRows::spline_terms(const Eigen::Vector2d& place) const {
  Vector terms(points_.size() + 3);
  for (Index point = 0; point < std::ssize(points_); ++point) {
    const double distance = (place - points_[point].place).norm() / extent_;
    terms[point] = distance > 0 ? distance * distance * std::log(distance) : 0;
  }
  terms.tail(3) << 1, (place - center_) / extent_;
  return terms;
}

Vector MeasuredRows::weights_at(double x, double y) const { return spline_ * spline_terms({x, y}); }

std::vector<Matrix> MeasuredRows::rows_by_point(const Vector& nm) const {
  std::vector<Matrix> all;
  for (const auto& point : points_) {
    const double margin = 1.5 * (point.nm.back() - point.nm.front()) / static_cast<double>(point.nm.size() - 1);
    if (nm.minCoeff() < point.nm.front() - margin || nm.maxCoeff() > point.nm.back() + margin) {
      throw Error(Fault::settings, "The instrument's measured rows cover ", point.nm.front(), " to ", point.nm.back(),
                  " nm, but the bands lie from ", nm.minCoeff(), " to ", nm.maxCoeff(),
                  " nm. Measure the whole range.");
    }
    auto& rows = all.emplace_back(Matrix::Zero(nm.size(), 4));
    for (Index band = 0; band < nm.size(); ++band) {
      for (const auto& [node, weight] : cubic_taps(point.nm, nm[band])) rows.row(band) += weight * point.rows.row(node);
    }
  }
  return all;
}

Matrix MeasuredRows::mean_rows(const Vector& nm) const {
  Matrix sum = Matrix::Zero(nm.size(), 4);
  for (const auto& rows : rows_by_point(nm)) sum += rows;
  return sum / points_.size();
}

double MeasuredRows::fringe_frequency(double nm) const {
  // A fringe of the full contrast m0 and frequency f has a slope of at most 2π f m0.
  const auto& point = points_.front();
  const auto nearest = std::ranges::lower_bound(point.nm, nm) - point.nm.begin();
  const auto reach = std::max<Index>(2, point.rows.rows() / 10);
  double slope = 0;
  for (auto row = std::max<Index>(1, nearest - reach); row < std::min(point.rows.rows(), nearest + reach); ++row) {
    slope =
        std::max(slope, (point.rows.row(row) - point.rows.row(row - 1)).norm() / (point.nm[row] - point.nm[row - 1]));
  }
  return 1.5 * slope / (2 * std::numbers::pi * point.rows.col(0).mean());
}

}  // namespace spi
