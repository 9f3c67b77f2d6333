#include "calibrate/registration.hpp"

#include <Eigen/Dense>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "cube/matrix_of.hpp"
#include "numeric/interpolation.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int blur_reach = 4;

/// The strength of the edges, with a mean of 0 and an RMS of 1; 0 where `known` is.
struct Edges {
  cv::Mat1f values;
  cv::Mat1b known;

  explicit Edges(cv::Mat1f square) : known(finite_in(square)) {
    square.setTo(cv::mean(square, known), ~known);
    cv::erode(known, known, cv::Mat1b(2 * blur_reach - 1, 2 * blur_reach - 1, 1), {-1, -1}, 1, cv::BORDER_CONSTANT, 0);
    cv::GaussianBlur(square, square, {5, 5}, 0.9);
    cv::Mat1f across;
    cv::Mat1f down;
    cv::Scharr(square, across, -1, 1, 0);
    cv::Scharr(square, down, -1, 0, 1);
    cv::GaussianBlur(across.mul(across) + down.mul(down), values, {5, 5}, 0.8);
    cv::sqrt(values, values);
    cv::Scalar mean;
    cv::Scalar spread;
    cv::meanStdDev(values, mean, spread, known);
    values = (values - mean[0]) / (spread[0] + 1e-20);
    values.setTo(0, ~known);
  }
};

struct Template {
  cv::Mat1f values;
  std::array<cv::Mat1f, 2> slopes;

  explicit Template(const std::vector<std::optional<Edges>>& all) {
    cv::Mat1f count;
    for (const auto& edges : all) {
      if (!edges) continue;
      if (values.empty()) values = cv::Mat1f(edges->values.size(), 0), count = cv::Mat1f(values.size(), 1e-3F);
      values += edges->values;
      cv::add(count, 1, count, edges->known);
    }
    values /= count;
    for (int axis = 0; axis < 2; ++axis) cv::Sobel(values, slopes[axis], -1, 1 - axis, axis, 1, 0.5);
  }
};

struct Match {
  Place shift;
  double correlation = 0;
  double roundness = 0;  // 0 for stripes, along which nothing can be told
};

/// One step of Lucas and Kanade's, with a gain and an offset, over some columns.
Match match(const Edges& edges, const Template& mean, int begin, int end) {
  begin = std::max(begin, blur_reach);
  const int length = std::min(end, mean.values.cols - blur_reach) - begin;
  if (length <= 0) return {};
  Matrix sums = Matrix::Zero(5, 5);
  Weights terms(5, length);
  for (int y = blur_reach; y < mean.values.rows - blur_reach; ++y) {
    const auto row = [&](const cv::Mat1f& map) { return Eigen::RowVectorXf::Map(map[y] + begin, length); };
    terms.row(3) = Eigen::RowVectorX<std::uint8_t>::Map(edges.known[y] + begin, length).cast<float>() / 255;
    terms.row(0) = row(mean.slopes[0]).cwiseProduct(terms.row(3));
    terms.row(1) = row(mean.slopes[1]).cwiseProduct(terms.row(3));
    terms.row(2) = row(mean.values).cwiseProduct(terms.row(3));
    terms.row(4) = row(edges.values);
    add_moment({terms.data(), length}, length, sums);
  }
  if (sums(3, 3) < 100) return {};
  const Eigen::Vector4d fit = sums.topLeftCorner<4, 4>().inverse() * sums.col(4).head<4>();
  const Eigen::Matrix2d slopes = sums.topLeftCorner<2, 2>();
  if (!(fit[2] > 0) || !fit.allFinite()) return {};
  return {-Place(fit[0], fit[1]) / fit[2], std::sqrt(std::max(0.0, fit.dot(sums.col(4).head<4>()) / sums(4, 4))),
          4 * slopes.determinant() / square(slopes.trace())};
}

/// The whole pixels by which `edges` lie beyond the template.
Place coarse_shift(const Edges& edges, const cv::Mat1f& mean, int reach) {
  cv::Mat1f padded;
  cv::copyMakeBorder(edges.values, padded, reach, reach, reach, reach, cv::BORDER_CONSTANT, 0);
  cv::Mat1f scores;
  cv::matchTemplate(padded, mean, scores, cv::TM_CCORR);
  cv::Point best;
  cv::minMaxLoc(scores, nullptr, nullptr, nullptr, &best);
  return {1.0 * best.x - reach, 1.0 * best.y - reach};
}

}  // namespace

cv::Mat1f cut_out(const cv::Mat1f& picture, Place corner, int side) {
  const cv::Rect window(static_cast<int>(std::floor(corner.real())) - 1,
                        static_cast<int>(std::floor(corner.imag())) - 1, side + 3, side + 3);
  const auto inside = window & cv::Rect({0, 0}, picture.size());
  cv::Mat1f part(window.size(), NAN);
  if (!inside.empty()) picture(inside).copyTo(part(inside - window.tl()));
  cv::sepFilter2D(part, part, -1, cubic_weights(corner.real() - window.x - 1),
                  cubic_weights(corner.imag() - window.y - 1), {0, 0});
  return part({0, 0, side, side}).clone();
}

std::vector<Registered> register_squares(const cv::Mat1f& picture, const std::vector<Place>& corners, int side,
                                         int reach) {
  const int count = static_cast<int>(corners.size());
  std::vector<Registered> squares(count);
  std::vector<std::optional<Edges>> edges(count);

  int middle = 0;
  for (int index = 0; index < count; ++index) {
    squares[index].corner = corners[index];
    const Place center((picture.cols - side) / 2.0, (picture.rows - side) / 2.0);
    if (std::abs(corners[index] - center) < std::abs(corners[middle] - center)) middle = index;
  }
  const auto look = [&](int index) { return Edges(cut_out(picture, squares[index].corner, side)); };
  const auto first = look(middle).values;
  parallel_each(count, [&](int index) {
    squares[index].corner += coarse_shift(look(index), first, reach);
    edges[index] = look(index);
  });
  std::vector<double> moves(count);
  for (int round = 0, rounds = 8; round < rounds; ++round) {
    if (round > 1 && std::ranges::max(moves) < 0.15) rounds = round + 1;
    if (std::ranges::none_of(edges, [](const auto& each) { return each.has_value(); })) break;
    const Template mean(edges);
    parallel_each(count, [&](int index) {
      auto& square = squares[index];
      if (round == 0) {
        square.corner += coarse_shift(*edges[index], mean.values, reach);
      }
      const auto own = round > 0 && edges[index] ? *edges[index] : look(index);
      const auto found = match(own, mean, 0, side);
      square.found =
          found.correlation > 0.4 && found.roundness > 0.1 && std::abs(found.shift) < (round + 1 < rounds ? 2 : 0.1);
      if (square.found) square.corner += found.shift;
      moves[index] = square.found ? std::abs(found.shift) : 0;
      if (round + 1 == rounds) {
        const auto [left, right] = std::pair(match(own, mean, 0, side / 2), match(own, mean, side / 2, side));
        square.disagreement =
            left.correlation > 0 && right.correlation > 0 ? std::abs(left.shift - right.shift) / 2 : 0;
      }
      edges[index] = square.found && round + 1 < rounds ? std::optional(look(index)) : std::nullopt;
    });
  }
  return squares;
}

}  // namespace spi
