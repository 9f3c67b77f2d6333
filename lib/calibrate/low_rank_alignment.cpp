#include <Eigen/Dense>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "calibrate/registration.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int margin = 4;

/// For each square, the normal equations of its shift: the slopes' products, and beside them their products with what
/// is left over.
using Equations = std::vector<Eigen::Matrix<double, 2, 3>>;

Equations equations_of_row(const std::vector<cv::Mat1f>& pictures, int y) {
  Equations equations(pictures.size(), Eigen::Matrix<double, 2, 3>::Zero());
  const int length = pictures.front().cols - 2 * margin;
  const auto row = [&](std::size_t index, int down, int across) {
    return Eigen::RowVectorXf::Map(pictures[index][y + down] + margin + across, length);
  };
  std::vector<std::size_t> whole;
  for (std::size_t index = 0; index < pictures.size(); ++index) {
    if (std::isfinite(row(index, -1, -1).sum() + row(index, 1, 1).sum())) whole.push_back(index);
  }
  const auto count = std::ssize(whole);
  if (count < 8) return equations;
  Weights values(count, length);
  std::array slopes{values, values};
  for (Index at = 0; at < count; ++at) {
    values.row(at) = row(whole[at], 0, 0);
    slopes[0].row(at) = (row(whole[at], 0, 1) - row(whole[at], 0, -1)) / 2;
    slopes[1].row(at) = (row(whole[at], 1, 0) - row(whole[at], -1, 0)) / 2;
  }
  Matrix moment = Matrix::Zero(count, count);
  add_moment({values.data(), length}, length, moment);
  const auto [powers, spectra] = eigen_decomposition(moment);
  // A pattern is the scene's if neither noise nor errors of a twentieth of a pixel could have made it.
  const double least = std::max(0.002 * slopes[0].squaredNorm(), 6 * powers[std::min<Index>(count, length) / 3]);
  const auto rank = std::clamp<Index>((powers.array() > least).count(), 1, count / 4);
  const Weights shares = spectra.leftCols(rank).cast<float>();
  const Weights patterns = (shares.transpose() * values).rowwise().normalized();
  const auto beyond = [&](const Weights& rows) -> Weights { return rows - rows * patterns.transpose() * patterns; };
  const std::array terms{Weights(shares * beyond(shares.transpose() * slopes[0])),
                         Weights(shares * beyond(shares.transpose() * slopes[1])), beyond(values)};
  for (Index at = 0; at < count; ++at) {
    for (int entry = 0; entry < 6; ++entry)
      equations[whole[at]](entry / 3, entry % 3) = terms[entry / 3].row(at).dot(terms[entry % 3].row(at));
  }
  return equations;
}

Place shift_from(const Eigen::Matrix<double, 2, 3>& equations) {
  const Eigen::Vector2d shift = equations.leftCols<2>().inverse() * equations.col(2);
  return shift.allFinite() ? -Place(shift[0], shift[1]) : 0;
}

}  // namespace

void align_finely(const cv::Mat1f& picture, std::vector<Registered>& squares, int side) {
  std::vector<Registered*> found;
  for (auto& square : squares) {
    if (square.found) found.push_back(&square);
  }
  std::vector<cv::Mat1f> pictures(found.size());
  const int step = ceil_div(side, 160);
  std::vector<Equations> rows(std::max(side - 2 * margin, 0) / step);
  for (int round = 0; round < 8 && !found.empty(); ++round) {
    parallel_each(static_cast<int>(found.size()), [&](int index) {
      cv::GaussianBlur(cut_out(picture, found[index]->corner, side), pictures[index], {5, 5}, 0.9);
    });
    parallel_each(static_cast<int>(rows.size()),
                  [&](int row) { rows[row] = equations_of_row(pictures, margin + row * step); });
    double largest = 0;
    for (std::size_t index = 0; index < found.size(); ++index) {
      // The two halves of the rows in which this square lies whole.
      const auto seen = std::ranges::count_if(rows, [&](const Equations& row) { return row[index](0, 0) > 0; });
      if (seen < 16) continue;
      Equations halves(2, Eigen::Matrix<double, 2, 3>::Zero());
      for (std::ptrdiff_t before = 0; const auto& row : rows) {
        halves[2 * before < seen ? 0 : 1] += row[index];
        before += row[index](0, 0) > 0 ? 1 : 0;
      }
      const Place shift = shift_from(halves[0] + halves[1]);
      found[index]->corner += shift / std::max(1.0, 2 * std::abs(shift));
      found[index]->disagreement = std::abs(shift_from(halves[0]) - shift_from(halves[1])) / 2;
      largest = std::max(largest, std::abs(shift));
    }
    if (largest < 0.01) return;
  }
}

}  // namespace spi
