#include "cube/error_bars.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spi {
namespace {

constexpr int pixels_at_once = 4096;  // that stay in the first cache

class ReorderedErrorBars : public ErrorBars {
 public:
  ReorderedErrorBars(SharedErrorBars source, std::vector<int> planes)
      : ErrorBars(static_cast<int>(planes.size()), source->height, source->width),
        source_(std::move(source)),
        planes_(std::move(planes)) {
    planes_.insert(planes_.end(), {source_->noise_share_plane(), source_->noise_area_plane()});
  }

  void read(int plane, std::ptrdiff_t first, int count, float* out) const override {
    if (planes_[plane] < 0) {
      std::fill_n(out, count, not_a_number);
    } else {
      source_->read(planes_[plane], first, count, out);
    }
  }

 private:
  SharedErrorBars source_;
  std::vector<int> planes_;
};

}  // namespace

void ErrorBars::blend(const Vector& weights, float* out) const {
  parallel_for(static_cast<int>(area()), pixels_at_once, [&](int begin, int end) {
    Eigen::ArrayXf errors(end - begin);
    Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(end - begin);
    for (int band = 0; band < bands; ++band) {
      if (weights[band] == 0) continue;
      read(band, begin, end - begin, errors.data());
      sum += static_cast<float>(weights[band]) * errors.square();
    }
    Eigen::ArrayXf::Map(out + begin, end - begin) = sum.sqrt();
  });
}

void ErrorBars::read_all(CubeSpan out) const {
  parallel_for(static_cast<int>(area()), pixels_at_once, [&](int begin, int end) {
    for (int plane = 0; plane < out.count; ++plane) read(plane, begin, end - begin, out.plane(plane) + begin);
  });
}

StoredErrorBars::StoredErrorBars(const ErrorBars* source)
    : StoredErrorBars(source->bands, source->height, source->width) {
  source->read_all(planes);
}

void StoredErrorBars::read(int plane, std::ptrdiff_t first, int count, float* out) const {
  std::copy_n(planes.plane(plane) + first, count, out);
}

SharedErrorBars with_bands(SharedErrorBars source, std::vector<int> planes) {
  return std::make_shared<ReorderedErrorBars>(std::move(source), std::move(planes));
}

}  // namespace spi
