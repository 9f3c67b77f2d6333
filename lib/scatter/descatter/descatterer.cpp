#include "scatter/descatter/descatterer.hpp"

#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cube/region.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"
#include "optics/colorimetry.hpp"
#include "scatter/descatter/row_kernels.hpp"
#include "scatter/descatter/veil.hpp"

namespace spi {
namespace {

constexpr int thumbnail_side = 200;

using Row = Eigen::Map<Eigen::ArrayXf>;

std::optional<cv::Rect> parse_background(const std::string& text, const Format& stokes, int bin) {
  if (text.empty()) return std::nullopt;
  const auto box = parse_box(text, "background", stokes.width, stokes.height);
  return cv::Rect(box.x / bin, box.y / bin, std::max(1, box.width / bin), std::max(1, box.height / bin));
}

/// A smooth map at full width, whose rows are interpolated as they are needed.
class Stretched {
 public:
  void assign(const cv::Mat1f& small, int bin) {
    bin_ = bin;
    cv::resize(small, rows_, {small.cols * bin, small.rows});
  }

  MapRow row(int y) const {
    const float place = std::clamp((static_cast<float>(y) + 0.5F) / static_cast<float>(bin_) - 0.5F, 0.0F,
                                   static_cast<float>(rows_.rows - 1));
    const int above = static_cast<int>(place);
    return {rows_[above], rows_[std::min(above + 1, rows_.rows - 1)], place - static_cast<float>(above)};
  }

 private:
  cv::Mat1f rows_;
  int bin_ = 1;
};

}  // namespace

class Descatterer::Work {
 public:
  Work(const Format& stokes, const DescatterOptions& options)
      : options_(options),
        bands_(stokes.bands),
        bin_(ceil_div(std::max(stokes.width, stokes.height), thumbnail_side)),
        background_(parse_background(options.background, stokes, bin_)),
        mixing_(bands_ >= 3 ? color_weights(stokes).weights : Matrix::Constant(1, bands_, 1.0 / bands_)) {}

  int channels() const { return static_cast<int>(mixing_.rows()); }

  double draw(CubeView stokes, Frame& picture) {
    const auto frame = thumbnail(stokes);
    // A frame much brighter or darker than the last is a new scene, and is not eased into.
    const double brightness = cv::mean(frame.gray)[0];
    const double keep = brightness < 2 * brightness_ && brightness_ < 2 * brightness ? options_.steadiness : 0;
    brightness_ = brightness;
    update_veil(frame, keep);
    prepare_maps(frame);
    update_contrast(stokes, keep);

    const bool deep = picture.format.pixels == Pixels::gray16_le;
    const double gain = (deep ? 65535 : 255) / std::max(brightest_ - darkest_, 1e-30);
    parallel_for(stokes.height, 32, [&](int begin, int end) {
      Line line(stokes.width, channels());
      std::vector<cv::Mat> planes(channels());
      for (auto& plane : planes) plane.create(1, stokes.width, deep ? CV_16U : CV_8U);
      for (int y = begin; y < end; ++y) {
        restore_row(stokes, y, line);
        for (int channel = 0; channel < channels(); ++channel) {
          quantize(line.values[channel].data(), static_cast<float>(darkest_), static_cast<float>(gain), deep ? 2 : 1,
                   channels() == 1 ? picture.row(y) : planes[channel].data, stokes.width);
        }
        if (channels() > 1)
          cv::merge(planes, cv::Mat(1, stokes.width, CV_MAKETYPE(planes[0].depth(), channels()), picture.row(y)));
      }
    });
    return veil_.polarization.norm();
  }

 private:
  struct Line {
    Line(int width, int channels) : values(channels, Eigen::ArrayXf(width)), spare(width) {}
    std::vector<Eigen::ArrayXf> values;
    Eigen::ArrayXf spare;
  };

  /// In `out`, or in the cube itself where one band is all of it.
  template <class Shares>
  const float* mix_bands(CubeView stokes, int component, const Shares& weights, int y, Eigen::ArrayXf& out) const {
    const float* sum = nullptr;
    for (int band = 0; band < bands_; ++band) {
      const float* row = stokes.row(component * bands_ + band, y);
      if (weights[band] == 0) continue;
      if (sum || weights[band] != 1)
        combine_rows(sum ? sum : row, sum ? 1 : 0, row, static_cast<float>(weights[band]), out.data(), stokes.width);
      sum = sum || weights[band] != 1 ? out.data() : row;
    }
    return sum;
  }

  /// Means of the finite values in a few rows of each bin.
  Thumbnail thumbnail(CubeView stokes) const {
    const cv::Size size(ceil_div(stokes.width, bin_), ceil_div(stokes.height, bin_));
    std::vector<cv::Mat1f> planes(channels() + 2);
    for (auto& plane : planes) plane.create(size);
    const Vector gray = mixing_.colwise().mean();
    parallel_for(size.height, 8, [&](int begin, int end) {
      Eigen::ArrayXf row(stokes.width);
      Eigen::ArrayXXf sums(size.width * bin_, 2);  // of the values, and their number
      Eigen::ArrayXf counts(size.width);
      for (int cell = begin; cell < end; ++cell) {
        for (int plane = 0; plane < std::ssize(planes); ++plane) {
          sums.setZero();
          for (int y = cell * bin_; y < std::min((cell + 1) * bin_, stokes.height); y += ceil_div(bin_, 4)) {
            const int component = std::max(0, plane - channels() + 1);
            const float* mixed = plane < channels() ? mix_bands(stokes, component, mixing_.row(plane), y, row)
                                                    : mix_bands(stokes, component, gray, y, row);
            add_finite(mixed, sums.col(0).data(), sums.col(1).data(), stokes.width);
          }
          bin_row(sums.col(0).data(), bin_, 1, planes[plane][cell], size.width);
          bin_row(sums.col(1).data(), bin_, 1, counts.data(), size.width);
          Row(planes[plane][cell], size.width) /= counts.max(1);
        }
      }
    });
    Thumbnail frame{{planes.begin(), planes.end() - 2}, cv::Mat1f(size, 0), {planes[channels()], planes.back()}};
    for (const auto& channel : frame.channels) frame.gray += channel / channels();
    return frame;
  }

  void update_veil(const Thumbnail& frame, double keep) {
    const auto found = options_.method == Descattering::dark_channel ? Veil::from_dark_channel(frame, background_)
                                                                     : Veil::from_polarization(frame, background_);
    veil_ = keep == 0 ? found
                      : Veil{keep * veil_.polarization + (1 - keep) * found.polarization,
                             keep * veil_.light + (1 - keep) * found.light};
  }

  /// Maps of the share of the light that the medium hides, as slope and offset, and of 1 / the veil's light.
  void prepare_maps(const Thumbnail& frame) {
    if (options_.method == Descattering::difference) return;
    std::vector<cv::Mat1f> lights;
    cv::Mat1f mean_light(frame.gray.size(), 0);
    for (int channel = 0; channel < channels(); ++channel)
      mean_light += lights.emplace_back(veil_.light_in(channel, frame.gray.size())) / channels();
    // Schechner, Narasimhan and Nayar: only the veil is polarized, so the polarized light tells how much of it there
    // is.
    const cv::Mat1f hidden =
        options_.method == Descattering::dark_channel
            ? dark_channel(frame, &veil_)
            : cv::Mat1f(veil_.along_axis(frame) / mean_light / std::max(veil_.polarization.norm(), 1e-6));
    const auto edges = follow_edges(frame, hidden);
    maps_.resize(2 + channels());
    parallel_each(2 + channels(),
                  [&](int map) { maps_[map].assign(map < 2 ? edges[map] : cv::Mat1f(1 / lights[map - 2]), bin_); });
  }

  void restore_row(CubeView stokes, int y, Line& line) const {
    std::array<const float*, 3> in{};
    std::array<float*, 3> out{};
    for (int channel = 0; channel < channels(); ++channel) {
      in[channel] = mix_bands(stokes, 0, mixing_.row(channel), y, line.values[channel]);
      out[channel] = line.values[channel].data();
      if (options_.method == Descattering::difference) subtract_views(stokes, channel, y, in[channel], line);
    }
    if (options_.method == Descattering::difference) return;
    std::array<MapRow, 5> maps{};
    for (std::size_t map = 0; map < maps_.size(); ++map) maps[map] = maps_[map].row(y);
    remove_veil(std::span(in).first(channels()), maps, static_cast<float>(options_.strength), out, stokes.width);
  }

  /// The two views along and across the veil's axis, weighted so that the veil cancels. For an unpolarized veil that is
  /// their plain difference.
  void subtract_views(CubeView stokes, int channel, int y, const float* s0, Line& line) const {
    const auto degree = static_cast<float>(veil_.polarization.norm());
    // Two crossed views leave the other component NaN, and then it has no part in the axis.
    const Eigen::Vector2f axis =
        degree > 0 ? Eigen::Vector2f(veil_.polarization.cast<float>() / degree) : Eigen::Vector2f(1, 0);
    auto& values = line.values[channel];
    combine_rows(s0, degree, axis[0] != 0 ? mix_bands(stokes, 1, mixing_.row(channel), y, line.spare) : s0, -axis[0],
                 values.data(), stokes.width);
    if (axis[1] != 0)
      combine_rows(values.data(), 1, mix_bands(stokes, 2, mixing_.row(channel), y, line.spare), -axis[1], values.data(),
                   stokes.width);
    values = values.abs();
  }

  void update_contrast(CubeView stokes, double keep) {
    Line line(stokes.width, channels());
    std::vector<float> sample;
    for (int y = 0; y < stokes.height; y += ceil_div(stokes.height, 64)) {
      restore_row(stokes, y, line);
      for (const auto& values : line.values) {
        for (int x = y % 3 % stokes.width; x < stokes.width; x += ceil_div(stokes.width, 200))
          sample.push_back(values[x]);
      }
    }
    darkest_ = keep * darkest_ + (1 - keep) * quantile(sample, 0.005);
    brightest_ = keep * brightest_ + (1 - keep) * quantile(sample, 0.995);
  }

  DescatterOptions options_;
  int bands_;
  int bin_;
  std::optional<cv::Rect> background_;
  Matrix mixing_;  // channel by band
  Veil veil_;
  std::vector<Stretched> maps_;
  double brightness_ = 0;
  double darkest_ = 0;
  double brightest_ = 0;
};

Descatterer::Descatterer(const Format& stokes, const DescatterOptions& options)
    : work_(std::make_unique<Work>(stokes, options)) {}
Descatterer::~Descatterer() = default;

bool Descatterer::in_color() const { return work_->channels() == 3; }
double Descatterer::draw(CubeView stokes, Frame& picture) { return work_->draw(stokes, picture); }

}  // namespace spi
