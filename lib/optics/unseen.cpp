#include "optics/unseen.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

Matrix columns_of(const std::vector<Stokes>& directions) {
  Matrix columns(4, directions.size());
  for (Index column = 0; column < columns.cols(); ++column)
    columns.col(column) = Eigen::Vector4d(directions[column].data());
  return columns;
}

double leading(const Stokes& combination) {
  for (const double share : combination) {
    if (std::abs(share) > unseen_share) return share;
  }
  return 1;
}

Stokes scaled(const Eigen::Vector4d& direction, double factor) {
  Stokes result{};
  Eigen::Vector4d::Map(result.data()) = (direction.array().abs() < 1e-9).select(0, direction * factor);
  return result;
}

/// The component that an assumption sets to zero.
int zeroed_by(Assumption assume) { return static_cast<int>(assume) - static_cast<int>(Assumption::zero_s1) + 1; }

bool settles(Assumption assume, const Matrix& unseen) {
  if (assume == Assumption::none) return false;
  return assume == Assumption::least_polarized || (unseen.cols() == 1 && std::abs(unseen(zeroed_by(assume), 0)) > 0.1);
}

[[noreturn]] void refuse(const std::vector<Stokes>& unseen, Assumption assume) {
  std::vector<std::string> directions;
  std::ranges::transform(unseen, std::back_inserter(directions), describe);
  std::vector<std::string> choices;
  for (std::size_t choice = 0; choice < assumption_names.size(); ++choice) {
    if (settles(static_cast<Assumption>(choice), columns_of(unseen)))
      choices.push_back(cat('"', assumption_names[choice], '"'));
  }
  throw Error(Fault::settings, "This modulator has rank ", 4 - unseen.size(), ": it cannot see ",
              join(directions, " or "),
              assume == Assumption::none ? "" : ", which the instrument's assumption does not settle",
              ". Under [modulator] in the instrument file, set assume = ", join(choices, " or "),
              "; or add a retarder to measure all four components.");
}

}  // namespace

std::vector<Stokes> unseen_directions(const Matrix& rows) {
  const auto [strengths, directions] = eigen_decomposition(rows.transpose() * rows);
  std::vector<Stokes> unseen;
  for (int index = 1; index < 4; ++index) {
    if (strengths[index] >= square(unseen_share) * strengths[0]) continue;
    const auto direction = scaled(directions.col(index), 1);
    unseen.push_back(scaled(directions.col(index), std::copysign(1, leading(direction))));
  }
  return unseen;
}

std::vector<Stokes> seen_combinations(const std::vector<Stokes>& unseen) {
  auto taken = unseen;
  std::vector<Stokes> seen;
  for (int component = 0; component < 4 && taken.size() < 4; ++component) {
    const auto basis = columns_of(taken);
    const Eigen::Vector4d rest = Eigen::Vector4d::Unit(component) - basis * basis.row(component).transpose();
    if (rest.norm() < 0.2) continue;
    taken.push_back(scaled(rest, 1 / rest.norm()));
    seen.push_back(scaled(rest, 1 / rest[component]));
  }
  return seen;
}

std::string describe(const Stokes& combination) {
  std::string text;
  const double unit = std::abs(leading(combination));
  for (int component = 0; component < 4; ++component) {
    const double share = std::round(100 * combination[component] / unit) / 100;
    if (std::abs(combination[component]) <= unseen_share) continue;
    text += cat(share < 0      ? " - "
                : text.empty() ? ""
                               : " + ",
                std::abs(share) == 1 ? "" : cat(std::abs(share), " "), "S", component);
  }
  return text;
}

Completion completion_for(const std::vector<Stokes>& unseen, Assumption assume) {
  Completion completion;
  if (unseen.empty()) return completion;
  const auto directions = columns_of(unseen);
  if (!settles(assume, directions)) refuse(unseen, assume);
  if (assume != Assumption::least_polarized) {
    completion.projection.col(zeroed_by(assume)) -= directions / directions(zeroed_by(assume), 0);
    return completion;
  }
  const Matrix polarized = directions.bottomRows(3);
  const Matrix inverse = regress(polarized, Matrix::Identity(3, 3));
  completion.projection.rightCols(3) -= directions * inverse;
  // Of the unseen directions, the one that buys the most S0 for its polarization.
  if (directions.row(0).norm() > unseen_share)
    completion.slack = (directions * inverse * inverse.transpose() * directions.row(0).transpose()).normalized();
  return completion;
}

}  // namespace spi
