#include "polarimeter/rotation_fit.hpp"

#include <algorithm>
#include <climits>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "optics/unseen.hpp"
#include "polarimeter/format.hpp"

namespace spi {

RotationFit::RotationFit(const std::vector<double>& angles_deg, const RotatingOptics& optics) {
  Matrix rows(angles_deg.size(), 4);
  for (Index frame = 0; frame < rows.rows(); ++frame) {
    const double angle = angles_deg[frame];
    rows.row(frame) =
        optics.rotating == Rotating::polarizer
            ? Polarizer{angle}.row()
            : Polarizer{optics.analyzer_deg}.row() * Retarder{angle, nullptr, 0, 0, optics.retardance_waves}.mueller(0);
  }
  // Optics that are blind to S3 give three components. A made-up reading of S3 alone keeps it out of the rank.
  const bool linear = rows.col(3).norm() < 1e-6;
  const Matrix normal = rows.transpose() * rows;
  Matrix completed(rows.rows() + 1, 4);
  completed << rows, Eigen::RowVector4d(0, 0, 0, linear ? 0.5 : 0);
  unseen_ = unseen_directions(completed);
  const bool two_views = linear && unseen_.size() == 1 && std::abs(unseen_[0][0]) < unseen_share;
  if (!unseen_.empty() && !two_views) {
    throw Error(Fault::settings, "angles=", join(angles_deg, ","),
                " cannot separate the Stokes components: they do not see ", describe(unseen_.back()), ". ",
                optics.rotating == Rotating::polarizer
                    ? "A polarizer needs three different angles, such as 0,60,120, or two at right angles."
                    : "A wave plate needs four or more, such as 0,22.5,45,67.5,90,112.5,135,157.5.");
  }
  const auto [values, vectors] = eigen_decomposition(normal);
  const auto rank = (linear ? 3 : 4) - std::ssize(unseen_);
  const Matrix inverse =
      vectors.leftCols(rank) * values.head(rank).cwiseInverse().asDiagonal() * vectors.leftCols(rank).transpose();
  weights_ = (inverse * rows.transpose()).topRows(linear ? 3 : 4).cast<float>();
  for (int component = 1; two_views && component < 3; ++component) {
    if (std::abs(unseen_[0][component]) > 0.9999) weights_.row(component).setConstant(not_a_number);
  }
}

Format RotationFit::output_for(const Format& frames) const {
  auto cube = polarization_format(frames, static_cast<int>(weights_.rows()), layout_of(frames.pixels).samples > 1);
  cube.unseen = unseen_;
  if (!unseen_.empty() && weights_.allFinite()) cube.set_note("assumed polarized along the two views");
  cube.rate = frames.rate.of_groups(count());
  return cube;
}

// Counts are far smaller than sums of floats, so some frames are kept as they are, and added up together.
void RotationFit::add(int position, const Frame& frame, const CountScale& scale, CubeSpan stokes) {
  constexpr int batch = 8;
  const int held = position % batch;
  const bool last = position + 1 == count();
  if (!last && held + 1 < batch) {
    if (std::ssize(held_) == held) held_.push_back({StoredFrame(frame.format), scale});
    copy_frame(frame, held_[held].frame);
    held_[held].scale = scale;
    return;
  }
  if (!last) sums_.reshape(stokes.count, stokes.height, stokes.width);
  const auto& layout = layout_of(frame.format.pixels);
  const int components = static_cast<int>(weights_.rows());
  const int bands = stokes.count / components;
  const int width = stokes.width;
  // The rows that are weighed: each frame's, the same with NaN where it is clipped, and the sums so far.
  std::vector<std::vector<Tap>> sound(components);
  for (int component = 0; component < components; ++component) {
    for (int index = 0; index <= held; ++index)
      sound[component].push_back({index, weights_(component, position - held + index)});
    if (position >= batch) sound[component].push_back({2 * batch + component, 1});
  }
  auto with_clipping = sound;
  for (int component = 1; component < components; ++component) {
    for (int index = 0; index <= held; ++index) with_clipping[component][index].node += batch;
  }
  const CubeSpan out = last ? stokes : sums_;
  parallel_for(stokes.height, 32, [&](int begin, int end) {
    const Cube samples(batch, 1, padded(width * layout.samples));
    const Cube rows(2 * batch + components, 1, padded(width));
    const auto row = [&](int index) { return Eigen::ArrayXf::Map(rows.plane(index), width); };
    for (int y = begin; y < end; ++y) {
      bool clipped = false;
      for (int index = 0; index <= held; ++index) {
        clipped |= read_counts(index < held ? held_[index].frame : frame, y, index < held ? held_[index].scale : scale,
                               (bands == 1 ? rows : samples).plane(index));
      }
      for (int band = 0; band < bands; ++band) {
        for (int index = 0; index <= held; ++index) {
          if (bands > 1)
            row(index) = Eigen::ArrayXf::Map(samples.plane(index),
                                             samples.width)(Eigen::seqN(layout.rgb[band], width, layout.samples));
          if (clipped)
            row(batch + index) = (row(index) >= (index < held ? held_[index].scale : scale).clipped_from())
                                     .select(not_a_number, row(index));
        }
        for (int component = 0; component < components && position >= batch; ++component)
          std::copy_n(sums_.row(component * bands + band, y), width, rows.plane(2 * batch + component));
        weigh_rows(clipped ? with_clipping : sound, {rows.data, rows.width}, {out.row(band, y), bands * out.area()},
                   width);
      }
    }
  });
}

}  // namespace spi
