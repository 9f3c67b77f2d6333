// E. S. L. Gastal and M. M. Oliveira, "Domain transform for edge-aware image and video processing", ACM Trans. Graphics
// 30(4), 69 (2011).
#include "dipsp/terraces.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/parallel.hpp"
#include "numeric/matrix.hpp"

namespace spi {
namespace {

using Picture = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using PictureMap = Eigen::Map<Picture>;
using ConstPictureMap = Eigen::Map<const Picture>;

// Each of these counts as one reach of the filter.
constexpr float reach_share = 0.1F;  // of the picture's side: the width of one state among 96
constexpr float shown_step = 0.02F;  // of the state, where the pixels themselves show it
constexpr float any_step = 0.2F;     // so that no terrace is leveled with any but its neighbors

/// For each pixel, the filter's distance to the one `down` and `right` of it, in reaches. Dead pixels, whose
/// variances are not finite, are out of reach.
Picture distances(CubeView own, CubeView pooled, const float* variances, int down, int right) {
  const auto step_of = [&](const float* plane) -> Picture {
    const ConstPictureMap all(plane, own.height, own.width);
    return all.bottomRightCorner(own.height - down, own.width - right) -
           all.topLeftCorner(own.height - down, own.width - right);
  };
  Picture squares = Picture::Constant(own.height - down, own.width - right, 1e-12F);
  Picture shown = Picture::Zero(squares.rows(), squares.cols());
  for (int plane = 0; plane < own.count; ++plane) {
    const Picture step = step_of(pooled.plane(plane));
    squares += step.square();
    shown += step * step_of(own.plane(plane));
  }
  // Noise and paint give the pixels a little of any step, which the fourth power leaves out.
  const Picture found =
      1 / (reach_share * std::sqrt(static_cast<float>(own.area()))) +
      squares.sqrt() * (1 / any_step + (shown / squares).max(0).min(1).square().square() / shown_step);
  return step_of(variances).isFinite().select(found, INFINITY);
}

/// Both ways down the columns.
void smooth_down(Picture& values, const Picture& links) {
  for (Index y = 1; y < values.rows(); ++y) values.row(y) += links.row(y - 1) * (values.row(y - 1) - values.row(y));
  for (Index y = values.rows() - 2; y >= 0; --y) values.row(y) += links.row(y) * (values.row(y + 1) - values.row(y));
}

class EdgeAwareFilter {
 public:
  EdgeAwareFilter(const Picture& down, const Picture& right) {
    // Each round reaches half as far as the last, and wipes out its streaks.
    for (int round = 0; round < rounds; ++round) {
      const float fall = std::ldexp(std::numbers::sqrt2_v<float>, round);
      down_[round] = (down < INFINITY).select((-fall * down).max(-30).exp(), 0);
      right_[round] = (right < INFINITY).select((-fall * right).max(-30).exp(), 0).transpose();
    }
  }

  Picture operator()(Picture values) const {
    for (int round = 0; round < rounds; ++round) {
      smooth_down(values, down_[round]);
      values.transposeInPlace();
      smooth_down(values, right_[round]);
      values.transposeInPlace();
    }
    return values;
  }

 private:
  static constexpr int rounds = 2;

  std::array<Picture, rounds> down_;
  std::array<Picture, rounds> right_;
};

}  // namespace

void level_terraces(CubeView own, CubeSpan pooled, CubeSpan variances) {
  const EdgeAwareFilter filter(distances(own, pooled, variances.data, 1, 0),
                               distances(own, pooled, variances.data, 0, 1));
  const auto picture_of = [&](CubeSpan cube, int plane) {
    return PictureMap(cube.plane(plane), own.height, own.width);
  };
  std::vector<Picture> changes(pooled.count);
  parallel_each(pooled.count, [&](int plane) {
    const Picture values = picture_of(pooled, plane).isFinite().select(picture_of(pooled, plane), 0);
    changes[plane] = filter(values) - values;
  });

  // The change counts as far as the pixels around bear it out, so that it blurs no small or faint target.
  Picture borne_out = Picture::Zero(own.height, own.width);
  Picture squares = borne_out;
  for (int plane = 0; plane < pooled.count; ++plane) {
    const Picture left = ConstPictureMap(own.plane(plane), own.height, own.width) - picture_of(pooled, plane);
    borne_out += left.isFinite().select(left * changes[plane], 0);
    squares += changes[plane].square();
  }
  const Picture share = (filter(borne_out) / (filter(squares) + 1e-12F)).max(0).min(1);
  parallel_each(pooled.count, [&](int plane) {
    changes[plane] *= share;
    picture_of(pooled, plane) += changes[plane];
    picture_of(variances, plane) += filter(changes[plane].square());
  });
}

}  // namespace spi
