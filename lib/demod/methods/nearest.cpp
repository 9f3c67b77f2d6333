// C. Elkan, "Using the triangle inequality to accelerate k-means", Proc. ICML, 147 (2003).
#include "demod/methods/nearest.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "cube/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "demod/methods/nearest.cpp"
#include <hwy/foreach_target.h>

#include "numeric/mix-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spi::HWY_NAMESPACE {

/// A few neighboring points, which are tried against the same centers.
class PointGroup {
 public:
  static constexpr int size = 16;

  explicit PointGroup(const CenterSearch& search)
      : search_(search),
        points_(static_cast<int>(search.centers.cols()), 1, size),
        slack_(search.cosines.cols()),
        tried_(search.centers.rows()) {}

  void find(Rows<const float> points, float least_first, int count, const Label* guesses, Nearest out) {
    take(points, least_first, count);
    candidates_.clear();
    ++turn_;
    for (int point = 0; guesses && point < count; ++point) add_candidate(guesses[point]);
    for (Label label = 0; !guesses && label < search_.centers.rows(); ++label) add_candidate(label);
    try_candidates();
    if (guesses) {
      list_rivals(count);
      try_candidates();
    }
    for_vectors(count, [&](int x, int used) HWY_ATTR {
      store(hn::Max(all(1) - squared_cosine(x), all(0)), out.squared_sines + x, used);
      store(load(squared_lengths_ + x), out.squared_lengths + x, used);
    });
    std::copy_n(labels_, count, out.labels);
  }

 private:
  void take(Rows<const float> points, float least_first, int count) {
    for (int x = 0; x < size; x += lanes) {
      const int used = std::clamp(count - x, 0, lanes);
      Vec squared_length = all(std::numeric_limits<float>::min());
      for (int dimension = 0; dimension < points_.count; ++dimension) {
        Vec value = load(points[dimension] + std::min(x, count), used);
        if (dimension == 0) value = hn::Max(value, all(least_first));
        store(value, points_.plane(dimension) + x);
        squared_length = hn::MulAdd(value, value, squared_length);
      }
      store(squared_length, squared_lengths_ + x);
    }
    std::fill_n(dots_, size, -std::numeric_limits<float>::infinity());
    std::fill_n(labels_, size, 0);
  }

  HWY_INLINE Vec squared_cosine(int x) const {
    const Vec along = hn::Max(load(dots_ + x), all(0));
    return along * along / load(squared_lengths_ + x);
  }

  void add_candidate(Label label) {
    if (std::exchange(tried_[label], turn_) != turn_) candidates_.push_back(label);
  }

  void try_candidates() {
    const auto last = std::ssize(candidates_) - 1;
    for (Index first = 0; first <= last; first += 4) {
      Label labels[4];
      const float* four[4];
      for (int row = 0; row < 4; ++row)
        four[row] = search_.centers.row(labels[row] = candidates_[std::min(first + row, last)]).data();
      mix_four(four, points_.count, {points_.data, size}, size, [&](int x, int /*used*/, Vec(&dots)[4]) HWY_ATTR {
        Vec best = load(dots_ + x);
        auto label = hn::LoadU(i32, labels_ + x);
#pragma GCC unroll 4
        for (int row = 0; row < 4; ++row) {
          const auto better = hn::Gt(dots[row], best);
          label = hn::IfThenElse(hn::RebindMask(i32, better), hn::Set(i32, labels[row]), label);
          best = hn::IfThenElse(better, dots[row], best);
        }
        store(best, dots_ + x);
        hn::StoreU(label, i32, labels_ + x);
      });
    }
  }

  /// A nearer center than a point's best lies within twice the point's angle of that.
  void list_rivals(int count) {
    constexpr float rounding = 4e-6F;
    float limits[size];
    for (int x = 0; x < size; x += lanes) store(all(2) * squared_cosine(x) - all(1 + rounding), limits + x);
    const auto length = static_cast<int>(slack_.size());
    std::ranges::fill(slack_, -1);
    for (int point = 0; point < count; ++point) {
      if (point + 1 < count && labels_[point + 1] == labels_[point]) {
        limits[point + 1] = std::min(limits[point + 1], limits[point]);
        continue;
      }
      const float* cosines = search_.cosines.row(labels_[point]).data();
      for (int x = 0; x < length; x += lanes)
        store(hn::Max(load(&slack_[x]), load(cosines + x) - all(limits[point])), &slack_[x]);
    }
    candidates_.clear();
    for (int x = 0; x < length; x += lanes) {
      if (hn::AllFalse(f32, hn::Gt(load(&slack_[x]), all(0)))) continue;
      for (Label label = x; label < x + lanes; ++label) {
        if (slack_[label] > 0) add_candidate(label);
      }
    }
  }

  const CenterSearch& search_;
  Cube points_;
  float squared_lengths_[size] = {};
  float dots_[size] = {};  // with the best center so far
  Label labels_[size] = {};
  std::vector<float> slack_;
  std::vector<int> tried_;  // the last turn in which each center was a candidate
  int turn_ = 0;
  std::vector<Label> candidates_;
};

void nearest_centers(const CenterSearch& search, Rows<const float> points, float least_first, int count,
                     const Label* guesses, Nearest out) {
  PointGroup group(search);
  for (int at = 0; at < count; at += PointGroup::size) {
    group.find({points.data + at, points.stride}, least_first, std::min(PointGroup::size, count - at),
               guesses ? guesses + at : nullptr, {out.labels + at, out.squared_sines + at, out.squared_lengths + at});
  }
}

}  // namespace spi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spi {

HWY_EXPORT(nearest_centers);

CenterSearch::CenterSearch(Weights rows) : centers(std::move(rows)) {
  const auto count = static_cast<int>(centers.rows());
  const Weights columns = centers.transpose();
  cosines.setConstant(count, padded(count), -2);
  mix(centers, {columns.data(), count}, {cosines.data(), cosines.cols()}, count);
}

void CenterSearch::find(Rows<const float> points, float least_first, int count, const Label* guesses,
                        Nearest out) const {
  HWY_DYNAMIC_DISPATCH(nearest_centers)(*this, points, least_first, count, guesses, out);
}

}  // namespace spi
#endif
