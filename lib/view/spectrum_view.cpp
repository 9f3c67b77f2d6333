#include "view/spectrum_view.hpp"

#include <numeric>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "io/stored_frame.hpp"
#include "measure/region_means.hpp"
#include "view/pen.hpp"
#include "view/pixels.hpp"
#include "view/plot.hpp"
#include "view/visualizer.hpp"

namespace spi {
namespace {

constexpr int width = 1600;
constexpr int height = 720;
constexpr int line = 20;
constexpr Box scene_room{16, 40, 480, 480};
constexpr int first_plot_x = 512;
constexpr int footer_y = height - 2 * line;
constexpr std::size_t most_drawn = 16;

}  // namespace

class SpectrumView::Work {
 public:
  Work(const Format& cube, const ViewOptions& options)
      : format(cube),
        options_(options),
        regions_(parse_regions(cube.regions, cube.width, cube.height)),
        bands_(
            selected_bands(cube, {.min_wavelength = options.min_wavelength, .max_wavelength = options.max_wavelength})),
        scene_(scene_view_.configure(
            cube, {.view = View::color, .legend = false, .max_intensity = options.max_intensity}, Pixels::bgrx)),
        ground_(width, height, line),
        canvas_(width, height, line) {
    if (cube.media != Media::stokes) {
      throw Error(
          Fault::settings,
          "view=spectrum needs a Stokes cube. Put \"stokesdemod ! stokesprobe\" before stokesviz, and no stokesmap.");
    }
    if (regions_.size() > most_drawn) regions_.resize(most_drawn);
    for (const int band : bands_) x_.push_back(cube.wavelengths.empty() ? band + 1 : cube.wavelengths[band]);
    quantities_ = {Quantity::s0, Quantity::s1, Quantity::s2, Quantity::dolp, Quantity::aolp};
    if (cube.components == 4)
      quantities_ = {Quantity::s0,   Quantity::s1,   Quantity::s2, Quantity::s3,
                     Quantity::dolp, Quantity::aolp, Quantity::dop};
    const double zoom = std::min(1.0 * scene_room.width / cube.width, 1.0 * scene_room.height / cube.height);
    scene_box_ = {scene_room.x, scene_room.y, std::max(32, static_cast<int>(cube.width * zoom)),
                  std::max(32, static_cast<int>(cube.height * zoom))};
  }

  void draw(const Frame& cube, Frame& picture) {
    const auto measured = measure_regions(cube, regions_);
    const bool new_notes = notes_ != cube.format.notes;
    notes_ = cube.format.notes;
    if (const float top = top_for(measured); top != top_ || new_notes) draw_ground(top);
    std::copy_n(ground_.row(0), width * height, canvas_.row(0));
    scene_view_.draw(cube, scene_);
    cv::Mat shown(scene_box_.height, scene_box_.width, CV_8UC4, canvas_.row(scene_box_.y) + scene_box_.x, 4UL * width);
    cv::resize(cv::Mat(format.height, format.width, CV_8UC4, scene_.planes[0], scene_.strides[0]), shown, shown.size(),
               0, 0, shown.cols < format.width ? cv::INTER_LINEAR : cv::INTER_NEAREST);
    // Each draws in a part of the picture that is its own.
    parallel_each(static_cast<int>(axes_.size()) + 1, [&](std::size_t plot) {
      const Pen pen(canvas_);
      for (std::size_t region = 0; region < regions_.size(); ++region) {
        const int color = static_cast<int>(region);
        if (plot == axes_.size()) {
          outline(pen, regions_[region].box, color);
        } else {
          axes_[plot].draw_curve(pen,
                                 {"", x_, curve(measured[region], quantities_[plot]), color, false,
                                  errors(measured[region], quantities_[plot])},
                                 quantities_[plot] == Quantity::aolp ? 90 : INFINITY);
        }
      }
    });
    parallel_for(height, 2 * grain_for(height / 2), [&](int begin, int end) {
      for (int y = begin; y < end; y += 2) pack_rows(canvas_.row(y), canvas_.row(y + 1), y, picture);
    });
  }

  const Format format;

 private:
  static bool is_ratio(Quantity quantity) { return quantity >= Quantity::s1 && quantity <= Quantity::s3; }

  std::vector<double> curve(const RegionMeans& region, Quantity quantity) const {
    const auto all = region.curve(quantity, format);
    const auto degrees = region.curve(Quantity::dolp, format);
    std::vector<double> values;
    for (const int band : bands_) {
      const double s0 = region.means[0][band];
      // The angle of faint polarization may be that of the error. max-degree= lowers the bar.
      const bool faint = quantity == Quantity::aolp && degrees[band] < full_strength_share * options_.max_degree;
      values.push_back(faint ? NAN : !is_ratio(quantity) ? all[band] : s0 > 0 ? all[band] / s0 : NAN);
    }
    return values;
  }

  std::vector<double> errors(const RegionMeans& region, Quantity quantity) const {
    if (quantity == Quantity::s0) return {};
    const auto all = region.errors_of(quantity, format);
    std::vector<double> values;
    std::ranges::transform(bands_, std::back_inserter(values), [&](int band) { return all[band]; });
    return values;
  }

  /// It holds still, unless a curve would leave the plot or all but vanish.
  float top_for(const std::vector<RegionMeans>& measured) const {
    if (options_.max_intensity > 0) return static_cast<float>(options_.max_intensity);
    float highest = 0;
    for (const auto& region : measured) {
      for (const int band : bands_)
        highest = std::max(highest, std::min(static_cast<float>(region.means[0][band]), 1e37F));
    }
    if (!(highest > 1e-36F)) return top_ > 0 ? top_ : 1;
    return highest > top_ || highest < top_ / 20 ? round_up(1.1F * highest) : top_;
  }

  void outline(const Pen& pen, const Box& box, int color) const {
    const double across = 1.0 * scene_box_.width / format.width;
    const double down = 1.0 * scene_box_.height / format.height;
    for (const auto& [thickness, paint] : {std::pair(4.0, background), std::pair(2.0, palette(color))})
      pen.outline({scene_box_.x + box.x * across, scene_box_.y + box.y * down}, {box.width * across, box.height * down},
                  thickness, paint);
  }

  Plot plot_of(Quantity quantity) const {
    const auto degree = static_cast<float>(options_.max_degree);
    const auto measure = info_of(quantity).measure;
    const auto relative = standing_of(Formula::of(Quantity::s0), format);
    const auto standing =
        std::max(standing_of(Formula::of(quantity), format), is_ratio(quantity) ? relative : Standing::measured);
    return {cat(info_of(quantity).title, is_ratio(quantity) ? " / S0" : "",
                standing == Standing::assumed        ? ", assumed"
                : standing == Standing::not_measured ? ", not measured"
                : measure == Measure::angle          ? cat(" (°, from DoLP ", full_strength_share * degree, ")")
                                                     : ""),
            format.wavelengths.empty() ? "" : "nm",
            {{"", x_, {}}},
            measure == Measure::intensity ? Range{0, top_}
            : measure == Measure::angle   ? Range{0, 180}
                                          : Range{measure == Measure::degree ? 0 : -degree, degree},
            standing != Standing::measured};
  }

  void draw_ground(float top) {
    top_ = top;
    axes_.clear();
    const Pen pen(ground_);
    pen.fill({0, 0, width, height}, background);
    // The components above, and what follows from them below.
    const int components = format.components;
    const int cell_width = (width - first_plot_x) / components;
    for (int index = 0; index < std::ssize(quantities_); ++index) {
      const int below = index < components ? 0 : 1;
      const int wide = below == 0 ? cell_width : cell_width * components / (components - 1);
      const auto plot = plot_of(quantities_[index]);
      axes_
          .emplace_back(plot,
                        Box{first_plot_x + (index - below * components) * wide, 10 + below * (footer_y - 10) / 2, wide,
                            (footer_y - 10) / 2},
                        line)
          .draw(pen, plot);
    }
    const auto& scene = scene_view_.sheet().panels.front();
    const bool assumed = scene.standing != Standing::measured;
    pen.write(scene.title + (assumed ? ", assumed" : ""), {scene_room.x, 12, scene_room.width, line},
              assumed ? caution : ink);
    for (int region = 0; region < std::ssize(regions_); ++region) {
      const auto& [name, box] = regions_[region];
      pen.write(cat(name, ": ", box.width, "×", box.height, " at ", box.x, ", ", box.y),
                {scene_room.x + region / 8 * 240, scene_box_.y + scene_box_.height + line / 4 + region % 8 * (line - 1),
                 regions_.size() > 8 ? 236 : 480, line},
                palette(region));
    }
    auto notes = notes_;
    if (format.error_bars) notes.emplace_back("shaded: one standard deviation");
    if (!format.band_names.empty()) notes.push_back("bands: " + join(format.band_names, ", "));
    pen.write(join(notes, " · "), {scene_room.x, footer_y + line / 2, width - 2 * scene_room.x, line}, caution);
  }

  ViewOptions options_;
  std::vector<Region> regions_;
  std::vector<int> bands_;
  std::vector<double> x_;
  std::vector<Quantity> quantities_;
  Visualizer scene_view_;
  StoredFrame scene_;
  Box scene_box_{};
  Canvas ground_;
  Canvas canvas_;
  std::vector<Axes> axes_;
  float top_ = 0;
  std::vector<std::string> notes_;
};

SpectrumView::SpectrumView(const Format& cube, const ViewOptions& options)
    : work_(std::make_unique<Work>(cube, options)) {}
SpectrumView::~SpectrumView() = default;

Format SpectrumView::picture_format(Pixels pixels) const {
  auto picture = picture_from(work_->format, pixels);
  picture.width = width;
  picture.height = height;
  return picture;
}

void SpectrumView::draw(const Frame& cube, Frame& picture) { work_->draw(cube, picture); }

}  // namespace spi
