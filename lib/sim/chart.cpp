#include "sim/chart.hpp"

#include <algorithm>
#include <cmath>

#include "sim/paint.hpp"

namespace spi {
namespace {

constexpr Paint::Shape gray(double level) { return {level, 0, 500, 1, 0, 500}; }

constexpr Paint::Shape shapes[] = {{.08, 0, 500, 1, .25, 590},
                                   {.25, .1, 500, 50, .45, 590},
                                   {.16, .25, 440, 80, .1, 740},
                                   {.07, .16, 545, 50, .35, 720},
                                   {.2, .3, 440, 60, .4, 690},
                                   {.2, .42, 505, 65, .15, 740},
                                   {.07, 0, 500, 1, .65, 575},
                                   {.1, .38, 450, 50, .2, 730},
                                   {.13, .04, 430, 50, .55, 600},
                                   {.07, .14, 420, 50, .45, 680},
                                   {.08, .46, 550, 60, .3, 640},
                                   {.08, 0, 500, 1, .66, 545},
                                   {.05, .36, 450, 42, .1, 750},
                                   {.06, .34, 530, 50, .15, 740},
                                   {.05, 0, 500, 1, .68, 615},
                                   {.07, 0, 500, 1, .76, 510},
                                   {.12, .26, 420, 55, .68, 620},
                                   {.08, .4, 485, 58, .1, 750},
                                   gray(.9),
                                   gray(.68),
                                   gray(.48),
                                   gray(.32),
                                   gray(.2),
                                   gray(.1),
                                   gray(.06),
                                   gray(.35)};
constexpr int border = 24;
constexpr int wall = 25;
constexpr int paint_count = 26;

// What leaves each sheet, for unpolarized light of intensity 1: none; 0°, 45° and right-handed; 90°, 120° and
// left-handed.
constexpr double sheets[7][4] = {{1, 0, 0, 0},     {.5, .47, 0, 0},       {.5, 0, .47, 0}, {.5, 0, 0, .47},
                                 {.5, -.47, 0, 0}, {.5, -.235, -.407, 0}, {.5, 0, 0, -.47}};

// Every other colored patch is glossy: its surface adds this much of the lamp, polarized along the vertical.
constexpr int colored_paints = 18;
constexpr double sheen[4] = {.05, -.035, 0, 0};

// Scraps of the 45° sheet are stuck on the wall, below the chart. These are their sides, in pixels.
constexpr std::array scrap_sides{2, 3, 4, 6, 9};
constexpr int scrap_kind = 2 * paint_count + wall;
constexpr int least_height_for_scraps = 128;

// In units of the patches' pitch, from the chart's corner.
constexpr double patch_margin = 0.08;
constexpr double sheet_margin = 0.3;
constexpr double border_width = 0.15;

std::vector<double> edges_for(int patches) {
  std::vector<double> edges{-border_width, patches + border_width};
  for (int patch = 0; patch < patches; ++patch) {
    edges.insert(edges.end(), {patch + patch_margin, patch + 1 - patch_margin,
                               patch % 2 == 0 ? patch + sheet_margin : patch + 1 - sheet_margin});
  }
  std::ranges::sort(edges);
  return edges;
}

int kind_at(double u, double v) {
  const auto within = [&](double period, double margin) {
    const auto along = [&](double at) { return std::abs(std::fmod(at, period) - period / 2) < period / 2 - margin; };
    return u > 0 && u < 6 && v > 0 && v < 4 && along(u) && along(v);
  };
  const bool on_chart = std::abs(u - 3) < 3 + border_width && std::abs(v - 2) < 2 + border_width;
  const int paint = within(1, patch_margin) ? 6 * static_cast<int>(v) + static_cast<int>(u) : on_chart ? border : wall;
  const int sheet = within(2, sheet_margin) ? 1 + 3 * static_cast<int>(v / 2) + static_cast<int>(u / 2) : 0;
  return sheet * paint_count + paint;
}

constexpr double softness = 1.5;  // pixels to each side of an edge

/// How far past an edge `distance` is, from 0 to 1.
double passed(double distance) {
  const double t = std::clamp(distance * (0.5 / softness) + 0.5, 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

}  // namespace

Chart::Chart() : columns_(edges_for(6)), rows_(edges_for(4)) {
  for (const auto& shape : shapes) paints_.emplace_back(shape, paints_.size());
  const auto inside = [](const std::vector<double>& edges, std::size_t cell) {
    return cell == 0 ? edges[0] - 1 : edges[cell - 1] + 1e-3;
  };
  for (std::size_t row = 0; row <= rows_.size(); ++row) {
    for (std::size_t column = 0; column <= columns_.size(); ++column)
      kinds_.push_back(kind_at(inside(columns_, column), inside(rows_, row)));
  }
}

void Chart::place(int width, int height, double seconds) {
  columns_ = edges_for(6);
  rows_ = edges_for(4);
  scraps_.clear();
  for (const int side : scrap_sides) {
    constexpr int from_bottom = 16;
    const auto place = static_cast<int>(scraps_.size()) + 1;
    if (height >= least_height_for_scraps) scraps_.push_back({place * width / 6, height - from_bottom, side, side});
  }
  const double pitch = height > 1 ? std::min(width / 7.0, height / 5.4) : width / 7.0;
  const double drift = height > 1 ? 0.45 * std::sin(1.3 * seconds) : 0.65;
  for (auto& edge : columns_) edge = (width - 1) / 2.0 + pitch * (edge - 3 + 0.25 * std::sin(2.1 * seconds));
  for (auto& edge : rows_) edge = (height - 1) / 2.0 + pitch * (edge - 2 + drift);
}

Matrix Chart::reflected_at(double nm) const {
  constexpr double light = 1.7;
  Matrix stokes(std::size(sheets) * paint_count, 4);
  for (int paint = 0; paint < paint_count; ++paint) {
    Eigen::RowVector4d reflected(paints_[paint].at(nm), 0, 0, 0);
    if (paint < colored_paints && paint % 2 == 0) reflected += Eigen::RowVector4d(sheen);
    stokes.row(paint) = light * reflected;
    for (Index sheet = 1; sheet < std::ssize(sheets); ++sheet) {
      const double passed_on = reflected[0] + reflected[1] * sheets[sheet][1] / sheets[sheet][0];
      stokes.row(sheet * paint_count + paint) = light * passed_on * Eigen::RowVector4d(sheets[sheet]);
    }
  }
  return stokes;
}

void Chart::paint(const Vector& values, double x, double y, float* out, int count) const {
  const auto cells = columns_.size() + 1;
  std::array<double, 32> blended{};
  for (std::size_t row = 0; row <= rows_.size(); ++row) {
    const double share =
        (row == 0 ? 1 : passed(y - rows_[row - 1])) - (row == rows_.size() ? 0 : passed(y - rows_[row]));
    for (std::size_t cell = 0; share > 0 && cell < cells; ++cell)
      blended[cell] += share * values[kinds_[row * cells + cell]];
  }
  const auto first_past = [&](double edge) {
    return count - static_cast<int>(count - std::clamp<double>(edge - x, 0, count));  // rounded up, without a call
  };
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::fill(out + (cell == 0 ? 0 : first_past(columns_[cell - 1])),
              out + (cell + 1 == cells ? count : first_past(columns_[cell])), static_cast<float>(blended[cell]));
  }
  for (std::size_t edge = 0; edge < columns_.size(); ++edge) {
    const int sharp = first_past(columns_[edge]);
    for (int i = first_past(columns_[edge] - softness), end = first_past(columns_[edge] + softness); i < end; ++i) {
      out[i] += static_cast<float>((blended[edge + 1] - blended[edge]) *
                                   (passed(x + i - columns_[edge]) - (i >= sharp ? 1 : 0)));
    }
  }
  for (const auto& scrap : scraps_) {
    const double rows = passed(y - scrap.y + 0.5) - passed(y - scrap.y - scrap.height + 0.5);
    for (int i = first_past(scrap.x - 2 * softness); rows > 0 && i < first_past(scrap.x + scrap.width + softness);
         ++i) {
      const double cover = rows * (passed(x + i - scrap.x + 0.5) - passed(x + i - scrap.x - scrap.width + 0.5));
      out[i] += static_cast<float>(cover * (values[scrap_kind] - out[i]));
    }
  }
}

}  // namespace spi
