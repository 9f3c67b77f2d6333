#include "polarimeter/correction.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "polarimeter/correction.cpp"
#include <hwy/foreach_target.h>

#include "sensor/packed_maps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// Takes from each pixel its share of the cell's two differences between crossed pixels: its own pair's, and the
/// other's.
template <int crossed>
HWY_INLINE void straighten_cells(const std::array<PackedMaps, 2>& maps, float* upper, float* lower, int length) {
  const MapReader above(maps[0]);
  const MapReader below(maps[1]);
  for_vectors(length, [&](int x, int count) HWY_ATTR {
    const Vec top = load(upper + x, count);
    const Vec bottom = load(lower + x, count);
    const Vec sites[4] = {top, hn::Reverse2(f32, top), bottom, hn::Reverse2(f32, bottom)};
    constexpr int other = crossed == 1 ? 2 : 1;
    const auto corrected = [&](const MapReader& shares, int own) HWY_ATTR {
      return hn::NegMulAdd(
          shares.first(x), sites[own] - sites[own ^ crossed],
          hn::NegMulAdd(shares.second(x), sites[own ^ other] - sites[own ^ other ^ crossed], sites[own]));
    };
    store(corrected(above, 0), upper + x, count);
    store(corrected(below, 2), lower + x, count);
  });
}

void straighten_rows(const std::array<PackedMaps, 2>& maps, int crossed, float* upper, float* lower, int length) {
  if (crossed == 1) straighten_cells<1>(maps, upper, lower, length);
  if (crossed == 2) straighten_cells<2>(maps, upper, lower, length);
  if (crossed == 3) straighten_cells<3>(maps, upper, lower, length);
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(straighten_rows);

MosaicCorrection::MosaicCorrection(const MosaicPattern& pattern, References references, const PixelModel* model)
    : pattern_(pattern), width_(references.white.width), height_(references.white.height) {
  while (std::abs(pattern.angles[crossed_] - pattern.angles[0]) != 90) ++crossed_;
  if (model) references.exclude(model->planes);
  auto white = Eigen::ArrayXf::Map(references.white.data, references.white.size());
  if (references.has_white()) flatten_white(references.white, model);
  if (!references.has_white() && model) white *= Eigen::ArrayXf::Map(model->planes.data, white.size());
  references.exclude(references.white);
  levels_ = references.packed_rows();
  defects_ = references.defects;
  if (!model) return;
  analyzers_.resize((height_ - pattern.cropped[1]) / 2);
  parallel_each(static_cast<int>(analyzers_.size()),
                [&](int pair) { analyzers_[pair] = analyzer_maps(2 * pair + pattern.cropped[1], *model); });
}

/// Divides out what each pixel should read of the white, so that only gain and shading are left. The white's own
/// polarization is what the four angles show over some dozens of pixels.
void MosaicCorrection::flatten_white(CubeSpan white, const PixelModel* model) const {
  const Cube planes(3, height_, width_);  // the white without the pixels' gains, and their analyzers
  parallel_each(height_, [&](int y) {
    for (int x = 0; x < width_; ++x) {
      const auto analyzer = model ? model->analyzer(x, y) : ideal_analyzer(pattern_.angle_at(x, y));
      planes.row(0, y)[x] = white.row(0, y)[x] / (model ? model->planes.row(PixelModel::gain, y)[x] : 1);
      for (int axis = 0; axis < 2; ++axis) planes.row(1 + axis, y)[x] = analyzer[axis];
    }
  });
  std::array<Cube, 3> means;
  for (int plane = 0; plane < 3; ++plane) means[plane] = local_means(planes.slice(plane, 1), pattern_.period());
  parallel_each(height_, [&](int y) {
    Eigen::Vector3f light = Eigen::Vector3f::Zero();
    for (int x = 0; x < width_; ++x) {
      if (x == 0 || (x + pattern_.cropped[0]) % 2 == 0) {
        Eigen::Matrix<float, 4, 3> rows;
        Eigen::Vector4f readings;
        for (int site = 0; site < 4; ++site) {
          const auto [column, row] = pattern_.in_cell(x, y, site, width_, height_);
          const auto at = std::ptrdiff_t{row} * width_ + column;
          readings[site] = means[0].data[at];
          rows.row(site) << 1, means[1].data[at], means[2].data[at];
        }
        light = (rows.transpose() * rows).inverse() * (rows.transpose() * readings);
      }
      const float expected = (1 + (planes.row(1, y)[x] * light[1] + planes.row(2, y)[x] * light[2]) / light[0]) / 2;
      // A pixel that is all but crossed with the white learns nothing of its gain from it.
      white.row(0, y)[x] = expected > 0.05F || std::isnan(white.row(0, y)[x])
                               ? white.row(0, y)[x] / expected
                               : 2 * light[0] * (model ? model->planes.row(PixelModel::gain, y)[x] : 1);
    }
  });
}

/// Under even light the two differences give S1 and S2 exactly, and those give each pixel's error.
std::array<PackedMaps, 2> MosaicCorrection::analyzer_maps(int y, const PixelModel& model) const {
  const int left = pattern_.cropped[0];
  const int length = (width_ - left) / 2 * 2;
  const int other = crossed_ == 1 ? 2 : 1;
  const Cube shares(2, 2, length);
  for (int x = 0; x < length; x += 2) {
    std::array<Eigen::Vector2f, 4> actual;
    std::array<Eigen::Vector2f, 4> ideal;
    for (int site = 0; site < 4; ++site) {
      const int column = left + x + site % 2;
      ideal[site] = Eigen::Vector2f(ideal_analyzer(pattern_.angle_at(column, y + site / 2)).data());
      const bool dead = std::isnan(model.planes.row(PixelModel::gain, y + site / 2)[column]);
      actual[site] = dead ? ideal[site] : Eigen::Vector2f(model.analyzer(column, y + site / 2).data());
    }
    for (int site = 0; site < 4; ++site) {
      Eigen::Matrix2f differences;
      differences << actual[site] - actual[site ^ crossed_], actual[site ^ other] - actual[site ^ other ^ crossed_];
      const Eigen::Vector2f share = differences.inverse() * (actual[site] - ideal[site]);
      for (int map = 0; map < 2; ++map) shares.row(map, site / 2)[x + site % 2] = share[map];
    }
  }
  constexpr std::array tolerance{5e-4F, 5e-4F};
  return {PackedMaps(shares.row(0, 0), shares.row(1, 0), length, tolerance),
          PackedMaps(shares.row(0, 1), shares.row(1, 1), length, tolerance)};
}

bool MosaicCorrection::read(const Frame& frame, int y, const CountScale& scale, float* row) const {
  const bool clipped = read_leveled(frame, y, scale, levels_[y], row);
  defects_.bridge(y, pattern_.period(), row, width_);
  return clipped;
}

std::array<Upcoming, 2> MosaicCorrection::maps_of(int y) const {
  y = std::clamp(y, 0, height_ - 1);
  const int within = y - pattern_.cropped[1];
  return {levels_[y].upcoming(), partner_of(y) < 0 ? Upcoming() : analyzers_[within / 2][within % 2].upcoming()};
}

int MosaicCorrection::partner_of(int y) const {
  const int within = y - pattern_.cropped[1];
  return within >= 0 && within / 2 < std::ssize(analyzers_) ? (within ^ 1) + pattern_.cropped[1] : -1;
}

void MosaicCorrection::straighten(int y, float* upper, float* lower) const {
  const int left = pattern_.cropped[0];
  HWY_DYNAMIC_DISPATCH(straighten_rows)
  (analyzers_[(y - pattern_.cropped[1]) / 2], crossed_, upper + left, lower + left, (width_ - left) / 2 * 2);
}

void MosaicCorrection::mark(int begin, int end, bool superpixel, CubeSpan stokes) const {
  const int reach = superpixel ? 0 : pattern_.period() / 2;
  const int scale = superpixel ? 2 : 1;
  for (int y = begin; y < end; ++y) {
    for (int row = y * scale - reach; row < (y + 1) * scale + reach; ++row) {
      for (const auto& run : defects_.of(row)) {
        const int first = std::clamp((run.begin - reach) / scale, 0, stokes.width);
        const int last = std::min(ceil_div(run.end + reach, scale), stokes.width);
        for (int plane = 0; plane < stokes.count; ++plane)
          std::fill(stokes.row(plane, y) + first, stokes.row(plane, y) + last, not_a_number);
      }
    }
  }
}

}  // namespace spi
#endif
