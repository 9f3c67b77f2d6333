#include "descatter/descatterer.hpp"

#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "base/rows.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "descatter/veil.hpp"
#include "view/color.hpp"
#include "cube/region.hpp"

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
  Stretched(const cv::Mat1f& small, int bin) : bin_(bin) { cv::resize(small, rows_, {small.cols * bin, small.rows}); }

  void row(int y, Eigen::ArrayXf& out) const {
    const float place = std::clamp((static_cast<float>(y) + 0.5F) / static_cast<float>(bin_) - 0.5F, 0.0F,
                                   static_cast<float>(rows_.rows - 1));
    const int above = static_cast<int>(place);
    const float share = place - static_cast<float>(above);
    combine_rows(rows_[above], 1 - share, rows_[std::min(above + 1, rows_.rows - 1)], share, out.data(),
                 static_cast<int>(out.size()));
  }

 private:
  cv::Mat1f rows_;
  int bin_;
};

}  // namespace

class Descatterer::Work {
 public:
  Work(const Format& stokes, const DescatterOptions& options)
      : options_(options),
        bands_(stokes.bands),
        bin_(pieces(std::max(stokes.width, stokes.height), thumbnail_side)),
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
    const double gain = (deep ? 65535 : 255) / std::max(white_ - black_, 1e-30);
    parallel_for(stokes.height, 32, [&](int begin, int end) {
      Line line(stokes.width, channels());
      std::vector<cv::Mat> planes(channels());
      for (int y = begin; y < end; ++y) {
        restore_row(stokes, y, line);
        for (int channel = 0; channel < channels(); ++channel) {
          cv::Mat1f(1, stokes.width, line.values[channel].data())
              .convertTo(planes[channel], deep ? CV_16U : CV_8U, gain, -black_ * gain);
        }
        cv::Mat out(1, stokes.width, CV_MAKETYPE(planes[0].depth(), channels()), picture.row(y));
        cv::merge(planes, out);
      }
    });
    return veil_.polarization.norm();
  }

 private:
  struct Line {
    Line(int width, int channels) : values(channels, Eigen::ArrayXf(width)), gray(width), first(width), second(width) {}
    std::vector<Eigen::ArrayXf> values;
    Eigen::ArrayXf gray, first, second;
  };

  void mix_bands(CubeView stokes, int component, const Vector& weights, int y, Eigen::ArrayXf& out) const {
    out.setZero();
    for (int band = 0; band < bands_; ++band) {
      if (weights[band] != 0)
        combine_rows(out.data(), 1, stokes.row(component * bands_ + band, y), static_cast<float>(weights[band]),
                     out.data(), stokes.width);
    }
  }

  /// Means of the finite values in a few rows of each bin.
  Thumbnail thumbnail(CubeView stokes) const {
    const cv::Size size(pieces(stokes.width, bin_), pieces(stokes.height, bin_));
    std::vector<cv::Mat1f> planes(channels() + 2);
    for (auto& plane : planes) plane.create(size);
    const Vector gray = mixing_.colwise().mean();
    parallel_for(size.height, 8, [&](int begin, int end) {
      Eigen::ArrayXf row(stokes.width);
      Eigen::ArrayXf valid(stokes.width);
      Eigen::ArrayXXf sums(size.width * bin_, 2);  // of the values, and their number
      Eigen::ArrayXf counts(size.width);
      for (int cell = begin; cell < end; ++cell) {
        for (int plane = 0; plane < std::ssize(planes); ++plane) {
          sums.setZero();
          for (int y = cell * bin_; y < std::min((cell + 1) * bin_, stokes.height); y += pieces(bin_, 4)) {
            mix_bands(stokes, std::max(0, plane - channels() + 1),
                      plane < channels() ? Vector(mixing_.row(plane)) : gray, y, row);
            clear_invalid({row.data(), 0}, 1, stokes.width, 1e30F, valid.data());
            sums.col(0).head(stokes.width) += row;
            sums.col(1).head(stokes.width) += valid;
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
    maps_.clear();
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
    for (const auto& map : follow_edges(frame, hidden)) maps_.emplace_back(map, bin_);
    for (const auto& light : lights) maps_.emplace_back(cv::Mat1f(1 / light), bin_);
  }

  void restore_row(CubeView stokes, int y, Line& line) const {
    for (int channel = 0; channel < channels(); ++channel)
      mix_bands(stokes, 0, mixing_.row(channel), y, line.values[channel]);
    options_.method == Descattering::difference ? subtract_views(stokes, y, line) : remove_veil(y, line);
  }

  /// The two views along and across the veil's axis, weighted so that the veil cancels. For an unpolarized veil that is
  /// their plain difference.
  void subtract_views(CubeView stokes, int y, Line& line) const {
    const Eigen::Vector2d axis =
        veil_.polarization.norm() > 0 ? veil_.polarization.normalized() : Eigen::Vector2d(1, 0);
    for (int channel = 0; channel < channels(); ++channel) {
      auto& values = line.values[channel];
      values *= static_cast<float>(veil_.polarization.norm());
      for (int component = 1; component < 3; ++component) {
        mix_bands(stokes, component, axis[component - 1] * mixing_.row(channel), y, line.first);
        values -= line.first;
      }
      values = values.abs();
    }
  }

  void remove_veil(int y, Line& line) const {
    line.gray = line.values[0];
    if (channels() == 3) line.gray = (line.gray + line.values[1] + line.values[2]) / 3;
    maps_[0].row(y, line.first);
    maps_[1].row(y, line.second);
    line.gray =
        (1 - static_cast<float>(options_.strength) * (line.first * line.gray + line.second).min(1).max(0)).inverse();
    for (int channel = 0; channel < channels(); ++channel) {
      maps_[2 + channel].row(y, line.first);
      line.values[channel] = 1 + (line.values[channel] * line.first - 1) * line.gray;
    }
  }

  void update_contrast(CubeView stokes, double keep) {
    Line line(stokes.width, channels());
    std::vector<float> sample;
    for (int y = 0; y < stokes.height; y += pieces(stokes.height, 64)) {
      restore_row(stokes, y, line);
      for (const auto& values : line.values) {
        for (int x = y % 3 % stokes.width; x < stokes.width; x += pieces(stokes.width, 200))
          sample.push_back(values[x]);
      }
    }
    black_ = keep * black_ + (1 - keep) * quantile(sample, 0.005);
    white_ = keep * white_ + (1 - keep) * quantile(sample, 0.995);
  }

  DescatterOptions options_;
  int bands_;
  int bin_;
  std::optional<cv::Rect> background_;
  Matrix mixing_;  // channel by band
  Veil veil_;
  std::vector<Stretched> maps_;
  double brightness_ = 0;
  double black_ = 0;
  double white_ = 0;
};

Descatterer::Descatterer(const Format& stokes, const DescatterOptions& options)
    : work_(std::make_unique<Work>(stokes, options)) {}
Descatterer::~Descatterer() = default;

bool Descatterer::in_color() const { return work_->channels() == 3; }
double Descatterer::draw(CubeView stokes, Frame& picture) { return work_->draw(stokes, picture); }

}  // namespace spi
