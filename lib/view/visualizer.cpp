#include "view/visualizer.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "cube/empty_bands.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"
#include "view/pixels.hpp"

namespace spi {
namespace {

/// Spreads the weight of bands without data over the others.
Vector without_empty(Vector weights, const std::vector<bool>& empty) {
  const Vector all = weights;
  for (Index band = 0; band < weights.size(); ++band) weights[band] *= empty[band] ? 0 : 1;
  return std::abs(weights.sum()) > 1e-3 ? Vector(weights / weights.sum()) : all;
}

/// Writes `count` rows of the means of `bin` × `bin` values. It spoils `rows`.
void bin_rows(float* rows, int width, int bin, int count, float* out) {
  for (int y = 0; y < count; ++y) {
    const Rows<float> block{rows + std::ptrdiff_t{y} * bin * width, width};
    for (int row = 1; row < bin; ++row) combine_rows(block[0], 1, block[row], 1, block[0], width);
    bin_row(block[0], bin, 1.0F / static_cast<float>(bin * bin), out + std::ptrdiff_t{y} * (width / bin), width / bin);
  }
}

}  // namespace

float round_up(float value) {
  const double decade = std::pow(10.0, std::floor(std::log10(value)));
  for (const double step : {1.0, 1.2, 1.6, 2.0, 2.4, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= value * 0.99999) return static_cast<float>(step * decade);
  }
  return static_cast<float>(10 * decade);
}

float HeldScale::update(const float* values, std::ptrdiff_t count) {
  std::vector<float> sample;
  for (std::ptrdiff_t index = 0; index < count; index += (count / 2003) | 1) sample.push_back(std::abs(values[index]));
  const float bright = std::min(quantile(sample, 0.995), 1e37F);
  constexpr float useless = 12;
  if (bright > 1e-36F && (bright > useless * scale_ || bright < scale_ / (8 * useless))) scale_ = round_up(bright);
  return scale_ > 0 ? scale_ : 1;
}

Format Visualizer::configure(const Format& cube, const ViewOptions& options, Pixels pixels) {
  if (cube.media != cube_.media || cube.quantity != cube_.quantity) forget_scales();
  cube_ = cube;
  options_ = options;
  legend_.reset();
  sheet_.emplace(cube, options);
  layout_.emplace(*sheet_, cube.width, cube.height, options.legend, pixels == Pixels::i420);
  auto picture = picture_from(cube, pixels);
  picture.width = layout_->width;
  picture.height = layout_->height;
  return picture;
}

void Visualizer::forget_scales() { intensity_ = color_scale_ = {}; }

void Visualizer::blend(CubeView cube) {
  const int bin = layout_->bin;
  const auto empty = empty_bands(cube.slice(0, cube_.bands));
  const auto& blends = sheet_->blends;
  blended_.reshape(static_cast<int>(blends.size()), cube.height / bin, cube.width / bin);
  planes_.clear();
  struct Term {
    int plane;
    int blend;
    float weight;
  };
  std::vector<Term> terms;
  std::vector<int> computed;
  for (int index = 0; index < blended_.count; ++index) {
    const Vector weights = without_empty(blends[index].weights, empty);
    Index only = 0;
    const bool as_it_is = bin == 1 && weights.maxCoeff(&only) == 1 && (weights.array() != 0).count() == 1;
    planes_.push_back(as_it_is ? cube.plane(blends[index].first_plane + static_cast<int>(only))
                               : blended_.plane(index));
    if (as_it_is) continue;
    computed.push_back(index);
    for (int band = 0; band < weights.size(); ++band) {
      if (weights[band] != 0)
        terms.push_back({blends[index].first_plane + band, index, static_cast<float>(weights[band])});
    }
  }
  if (terms.empty()) return;
  // In the order of the planes, so that each is read from memory once, in long runs.
  std::ranges::stable_sort(terms, {}, &Term::plane);
  parallel_for(blended_.height, ceil_div(4096, bin * cube.width), [&](int begin, int end) {
    const int length = (end - begin) * bin * cube.width;
    const Cube sums(blended_.count, 1, padded(length));
    std::fill_n(sums.data, sums.size(), 0);
    for (const auto& term : terms)
      combine_rows(sums.plane(term.blend), 1, cube.row(term.plane, begin * bin), term.weight, sums.plane(term.blend),
                   length);
    for (const int index : computed) {
      bin_rows(sums.plane(index), cube.width, bin, end - begin, blended_.row(index, begin));
    }
  });
}

void Visualizer::blend(const DeferredCube& cube) {
  const auto& blends = sheet_->blends;
  const int bin = layout_->bin;
  Weights weights = Weights::Zero(std::ssize(blends), cube_.planes());
  blended_.reshape(static_cast<int>(blends.size()), cube_.height / bin, cube_.width / bin);
  planes_.clear();
  for (int index = 0; index < blended_.count; ++index) {
    weights.row(index).segment(blends[index].first_plane, cube_.bands) = blends[index].weights.cast<float>();
    planes_.push_back(blended_.plane(index));
  }
  if (bin == 1) return cube.blend(weights, blended_);
  unbinned_.reshape(blended_.count, cube_.height, cube_.width);
  cube.blend(weights, unbinned_);
  parallel_each(blended_.count, [&](int index) {
    bin_rows(unbinned_.plane(index), cube_.width, bin, blended_.height, blended_.plane(index));
  });
}

void Visualizer::blend_errors(const Frame& cube) {
  errors_.reshape(1, blended_.height, blended_.width);
  if (!cube.errors) {
    std::fill_n(errors_.data, errors_.size(), not_a_number);
    return;
  }
  // A Stokes cube's first blend is the mean of S0.
  Vector weights = sheet_->blends.front().weights;
  if (!cube.deferred) weights = without_empty(weights, empty_bands(cube.cube().slice(0, cube_.bands)));
  unbinned_.reshape(1, cube_.height, cube_.width);
  cube.errors->blend(weights, unbinned_.data);
  bin_rows(unbinned_.data, cube_.width, layout_->bin, errors_.height, errors_.data);
}

/// For each pixel of a row, how much of its polarization to show: none up to half its error, and all from one and a
/// half, which is two standard deviations of one component.
void Visualizer::significance(const std::array<const float*, 4>& stokes, Quantity degree, int y, float* out) const {
  evaluate(Formula::of(degree), stokes, out, errors_.width);
  auto shares = Eigen::ArrayXf::Map(out, errors_.width);
  shares = shares / Eigen::ArrayXf::Map(errors_.row(0, y), errors_.width) - 0.5F;
  // Without an error, nothing is toned down.
  for (float& share : shares) share = share < 1 ? std::max(share, 0.0F) : 1;
}

std::vector<Range> Visualizer::ranges() {
  const auto stated = static_cast<float>(options_.max_intensity);
  const auto degree = static_cast<float>(options_.max_degree);
  // A Stokes cube's first blend is S0. A contact sheet's scale must suit all its bands.
  const bool contacts = cube_.media == Media::spectral && sheet_->panels.size() > 1;
  const float* brightest = !contacts ? planes_[0] : *std::ranges::max_element(planes_, {}, [&](const float* plane) {
    return HeldScale().update(plane, blended_.area());
  });
  const float intensity = stated > 0 ? stated : intensity_.update(brightest, blended_.area());
  const float polarized = cube_.media == Media::stokes ? intensity * degree : intensity;
  constexpr float error_share = 0.2F;  // of the scale of degrees; a larger error leaves little to look at
  const Range by_measure[] = {{0, intensity}, {-polarized, polarized},  {0, degree}, {-degree, degree}, {0, 180},
                              {-45, 45},      {0, error_share * degree}};
  std::vector<Range> ranges;
  for (const auto& panel : sheet_->panels) {
    ranges.push_back(by_measure[static_cast<int>(panel.measure)]);
    if (panel.color && stated == 0)
      ranges.back().high = color_scale_.update(planes_[panel.first_blend + 1], blended_.area());
  }
  return ranges;
}

void Visualizer::draw_panel_row(std::size_t index, int y, Range range, float* scratch, Color* out) const {
  const auto& panel = sheet_->panels[index];
  const int width = blended_.width;
  std::array<const float*, 4> in{};
  for (int plane = 0; plane < (panel.color ? 3 : cube_.components); ++plane)
    in[plane] = planes_[panel.first_blend + plane] + std::ptrdiff_t{y} * width;
  if (panel.standing == Standing::not_measured) {
    std::fill_n(out, width, unknown_color);
  } else if (panel.color) {
    encode_colors({in[0], in[1], in[2]}, range.high, out, width);
  } else if (panel.measure == Measure::error) {
    map_colors(sheet_->uses_errors ? errors_.row(0, y) : in[0], range.low, range.high, color_map(panel.measure),
               nullptr, 0, out, width);
  } else {
    const Quantity quantity = panel.formula.quantity;
    float* strength = quantity == Quantity::aolp ? scratch + padded(width) : nullptr;
    evaluate(panel.formula, in, scratch, width);
    if (strength) evaluate(Formula::of(Quantity::dolp), in, strength, width);
    if (sheet_->toned_down && panel.measure != Measure::intensity) {
      auto shown = Eigen::ArrayXf::Map(scratch + 2L * padded(width), width);
      const bool linear = strength || quantity == Quantity::dolp || cube_.components == 3;
      significance(in, linear ? Quantity::dolp : Quantity::dop, y, shown.data());
      // An angle dims, and the others fade to the color of 0.
      auto toned = Eigen::ArrayXf::Map(strength ? strength : scratch, width);
      if (strength) {
        for (float& dolp : toned) dolp = std::min(dolp, full_strength_share * static_cast<float>(options_.max_degree));
      }
      toned *= shown;
    }
    map_colors(scratch, range.low, range.high, color_map(panel.measure), strength,
               full_strength_share * static_cast<float>(options_.max_degree), out, width);
  }
  for (int x = width - 1; x >= 0 && layout_->zoom_x > 1; --x)
    std::fill_n(out + std::ptrdiff_t{x} * layout_->zoom_x, layout_->zoom_x, Color{out[x]});
}

void Visualizer::draw(const Frame& cube, Frame& picture) {
  if (cube.deferred) {
    blend(*cube.deferred);
  } else {
    blend(cube.cube());
  }
  if (sheet_->uses_errors) blend_errors(cube);
  const auto& layout = *layout_;
  const auto scales = ranges();
  if (options_.legend && (!legend_ || scales != legend_ranges_ || cube.format.notes != legend_notes_)) {
    legend_.emplace(*sheet_, layout, scales, cube.format.notes, options_.max_degree);
    legend_ranges_ = scales;
    legend_notes_ = cube.format.notes;
  }
  const auto draw_row = [&](int y, float* scratch, Color* out) {
    int done = 0;
    const auto surround = [&](int until) {
      if (legend_) {
        std::copy(legend_->row(y) + done, legend_->row(y) + until, out + done);
      } else {
        std::fill_n(out + done, until - done, 0xFF000000);
      }
    };
    for (std::size_t index = 0; index < layout.panels.size(); ++index) {
      const auto& box = layout.panels[index];
      if (y < box.y || y >= box.y + box.height || (legend_ && sheet_->panels[index].standing == Standing::not_measured))
        continue;
      surround(box.x);
      draw_panel_row(index, (y - box.y) / layout.zoom_y, scales[index], scratch, out + box.x);
      done = box.x + box.width;
    }
    surround(layout.width);
  };
  // Rows are packed in pairs.
  parallel_for(layout.height, 2 * grain_for(layout.height / 2, 4), [&](int begin, int end) {
    const Floats scratch(3L * padded(blended_.width));
    std::vector<Color> upper(layout.width);
    std::vector<Color> lower(layout.width);
    for (int y = begin; y < end; y += 2) {
      draw_row(y, scratch.data(), upper.data());
      if (y + 1 < end) draw_row(y + 1, scratch.data(), lower.data());
      pack_rows(upper.data(), lower.data(), y, picture);
    }
  });
}

}  // namespace spi
