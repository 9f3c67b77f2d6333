#include "polarimeter/demosaic.hpp"

#include <hwy/cache_control.h>
#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "polarimeter/format.hpp"

namespace spi {
namespace {

/// The last rows of a plane, with a margin at each end.
class Ring {
 public:
  static constexpr int margin = 64;

  Ring(int rows, int width) : rows_(rows, 1, padded(width) + 2 * margin) { std::fill_n(rows_.data, rows_.size(), 0); }

  float* operator[](int y) const { return rows_.plane((y + 4 * rows_.count) % rows_.count) + margin; }
  int rows_held() const { return rows_.count; }
  Rows<float> rows() const { return {(*this)[0], rows_.width}; }

  /// The rows within `radius` steps of `y`.
  std::array<const float*, 11> around(int y, int radius, int step) const {
    std::array<const float*, 11> near{};
    for (int index = 0; index <= 2 * radius; ++index) near[index] = (*this)[y + (index - radius) * step];
    return near;
  }

 private:
  Cube rows_;
};

/// The pixel inside that stands in for one outside: near its mirror image, and behind the same filters.
int stand_in(int at, int size, int period) {
  if (at < 0) at += ceil_div(-2 * at, period) * period;
  if (at >= size) at -= ceil_div(2 * (at - size + 1), period) * period;
  while (at < 0) at += period;
  while (at >= size) at -= period;
  return at;
}

}  // namespace

/// Works down some rows. Each is read and converted once, and stays in cache until its last use.
class Demosaicer::Band {
 public:
  Band(const Demosaicer& owner, const Frame& frame, const CountScale& scale, const MosaicCorrection* correction,
       int first)
      : owner_(owner),
        frame_(frame),
        scale_(scale),
        correction_(correction),
        width_(frame.format.width),
        color_(owner.pattern_.colors.has_value()),
        superpixel_(owner.method_ == Demosaicing::superpixel),
        reach_(superpixel_ ? 0 : owner.polarization_.reach()),
        color_reach_(color_ ? owner.color_.reach() : 0),
        raw_(color_ ? 16 : 8, width_),
        clipping_(raw_.rows_held(), width_),
        scratch_(6, width_),
        next_raw_(first - reach_ - color_reach_),
        next_color_(first - reach_) {
    for (int band = 0; color_ && band < 3; ++band) colors_.emplace_back(8, width_);
  }

  void full_row(int y, CubeSpan stokes) {
    advance(y + reach_);
    const float* poison = poison_for(y);
    for (int band = 0, bands = stokes.count / 3; band < bands; ++band) {
      filter_row(owner_.polarization_, mosaic(band).around(y, reach_, 1).data(), y, width_, poison, scratch_.rows(),
                 {stokes.row(band, y), stokes.row(bands + band, y), stokes.row(2 * bands + band, y)}, true,
                 correction_ && band == 0 ? correction_->maps_of(next_raw_ + 1) : std::array<Upcoming, 2>{});
    }
  }

  void superpixel_row(int y, CubeSpan stokes) {
    using Pairs = Eigen::Map<const Eigen::ArrayXf, 0, Eigen::InnerStride<2>>;
    advance(y + 1);
    for (int row = y; row < y + 2; ++row) {
      const float* poison = poison_for(row);
      for (int plane = 0, bands = stokes.count / 3; plane < stokes.count; ++plane) {
        const int component = plane / bands;
        const float* in = mosaic(plane % bands)[row];
        const auto share = [&](int x) { return stokes_shares(owner_.pattern_.angle_at(x, row))[component]; };
        Eigen::Map<Eigen::ArrayXf> out(stokes.row(plane, y / 2), stokes.width);
        if (row == y) out.setZero();
        weigh_pairs(in, share(0), share(1), out.data(), stokes.width);
        if (poison && component > 0) out += Pairs(poison, stokes.width) + Pairs(poison + 1, stokes.width);
      }
    }
  }

 private:
  static void weigh_pairs(const float* __restrict in, float even, float odd, float* __restrict out,
                          std::ptrdiff_t length) {
    for (std::ptrdiff_t x = 0; x < length; ++x) out[x] += even * in[2 * x] + odd * in[2 * x + 1];
  }

  const Ring& mosaic(int band) const { return color_ ? colors_[band] : raw_; }

  /// Makes the rows up to `y` of each colour's mosaic.
  void advance(int y) {
    if (!color_) return read_to(y);
    const auto& filter = owner_.color_;
    for (; next_color_ <= y; ++next_color_) {
      read_to(next_color_ + color_reach_);
      // From 16 pixels before the row to 16 after it, since the next filter reaches there.
      auto rows = raw_.around(next_color_, filter.radius, filter.dilation);
      for (int index = 0; index <= 2 * filter.radius; ++index) rows[index] -= 16;
      filter_row(filter, rows.data(), next_color_, width_ + 32, nullptr, {scratch_[0] - 16, scratch_.rows().stride},
                 {colors_[0][next_color_] - 16, colors_[1][next_color_] - 16, colors_[2][next_color_] - 16}, false);
    }
  }

  /// Reads a row of the frame into the ring. Only a row with clipping, or one that replaces such a row, is noted for
  /// `poison_for`.
  void read_one(int source, int y) {
    const bool clipped =
        correction_ ? correction_->read(frame_, source, scale_, raw_[y]) : read_counts(frame_, source, scale_, raw_[y]);
    if (std::exchange(clipped_[y & (clipping_.rows_held() - 1)], clipped) || clipped) {
      read_counts(frame_, source, scale_, clipping_[y]);
      if (correction_) correction_->forgive_defects(source, clipping_[y]);
    }
  }

  /// Where angles are corrected, a cell's two rows are read together.
  void read(int y) {
    const auto source_of = [&](int row) { return stand_in(row, frame_.format.height, owner_.pattern_.period()); };
    const int source = source_of(y);
    read_one(source, y);
    const int partner = correction_ ? correction_->partner_of(source) : -1;
    if (partner < 0) return;
    if (partner > source && partner == source_of(y + 1)) {
      read_ahead_ = y + 1;
      read_one(partner, y + 1);
      return correction_->straighten(source, raw_[y], raw_[y + 1]);
    }
    float* other = scratch_[5];
    correction_->read(frame_, partner, scale_, other);
    if (partner > source) {
      correction_->straighten(source, raw_[y], other);
    } else {
      correction_->straighten(partner, other, raw_[y]);
    }
  }

  void read_to(int y) {
    const int period = owner_.pattern_.period();
    for (; next_raw_ <= y; ++next_raw_) {
      float* row = raw_[next_raw_];
      if (next_raw_ != read_ahead_) read(next_raw_);
      for (int beyond = 1; beyond <= reach_ + color_reach_; ++beyond) {
        row[-beyond] = row[stand_in(-beyond, width_, period)];
        row[width_ - 1 + beyond] = row[stand_in(width_ - 1 + beyond, width_, period)];
      }
    }
  }

  /// Null if nothing near is clipped. Beyond 5 pixels the colour filters' weights are too small to matter.
  const float* poison_for(int y) const {
    const int reach = std::min(reach_ + color_reach_, 5);
    bool near = false;
    for (int row = y - reach; row <= y + reach; ++row) near = near || clipped_[row & (clipping_.rows_held() - 1)];
    if (near)
      poison_row(clipping_.around(y, reach, 1).data(), 2 * reach + 1, reach, scale_.clipped_from(), width_, scratch_[3],
                 scratch_[4]);
    return near ? scratch_[4] : nullptr;
  }

  const Demosaicer& owner_;
  const Frame& frame_;
  CountScale scale_;
  const MosaicCorrection* correction_;
  int width_;
  bool color_;
  bool superpixel_;
  int reach_;
  int color_reach_;
  Ring raw_;
  Ring clipping_;  // rows as they were read, where they have clipped pixels
  Ring scratch_;
  std::vector<Ring> colors_;
  std::array<bool, 16> clipped_{};
  int next_raw_;
  int next_color_;
  std::optional<int> read_ahead_;
};

Demosaicer::Demosaicer(const MosaicPattern& pattern, Demosaicing method)
    : pattern_(pattern),
      method_(method),
      polarization_(polarization_filter(pattern, method)),
      color_(color_filter(pattern, method)) {}

Format Demosaicer::output_for(const Format& frames) const {
  const int cell = pattern_.period();
  if (std::min(frames.width, frames.height) < cell) {
    throw Error(Fault::stream, "A frame of ", frames.width, "x", frames.height, " is smaller than the mosaic's ", cell,
                "x", cell, " cell. Crop less.");
  }
  auto cube = polarization_format(frames, 3, pattern_.colors.has_value());
  if (method_ == Demosaicing::superpixel) {
    cube.width /= 2;
    cube.height /= 2;
  }
  return cube;
}

void Demosaicer::demosaic(const Frame& frame, const CountScale& scale, const MosaicCorrection* correction,
                          CubeSpan stokes) const {
  const int step = method_ == Demosaicing::superpixel ? 2 : 1;
  constexpr int least_rows = 32;  // each piece reads some rows beyond its ends
  parallel_for(stokes.height, grain_for(stokes.height, least_rows), [&](int begin, int end) {
    Band band(*this, frame, scale, correction, begin * step);
    for (int y = begin; y < end; ++y) {
      if (step == 2) {
        band.superpixel_row(2 * y, stokes);
      } else {
        band.full_row(y, stokes);
      }
    }
    hwy::FlushStream();
    if (correction) correction->mark(begin, end, step == 2, stokes);
  });
}

}  // namespace spi
