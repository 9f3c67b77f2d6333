#include "view/figure.hpp"

#include <iomanip>
#include <opencv2/imgproc.hpp>

#include "io/image_file.hpp"
#include "numeric/statistics.hpp"
#include "view/pen.hpp"
#include "view/pixels.hpp"

namespace spi {
namespace {

constexpr int line_height = 20;
constexpr int cell_width = 620;
constexpr int cell_height = 380;

void draw(const Plot& plot, const Box& cell, Canvas& canvas) {
  const Pen pen(canvas);
  const Axes axes(plot, cell, line_height);
  axes.draw(pen, plot);
  for (const auto& curve : plot.curves) axes.draw_curve(pen, curve);
}

void draw(const Photo& photo, const Box& cell, Canvas& canvas) {
  const Box room{cell.x + 3 * line_height, cell.y + 3 * line_height / 2, cell.width - 4 * line_height,
                 cell.height - 2 * line_height};
  const double zoom = std::min(1.0 * room.width / photo.values.cols, 1.0 * room.height / photo.values.rows);
  cv::Mat1f shown = photo.values.clone();
  const auto count = static_cast<std::ptrdiff_t>(shown.total());
  const float low = sampled_quantile(shown[0], count, 0.005);
  const float high = std::max(sampled_quantile(shown[0], count, 0.995), low + 1e-6F);
  cv::patchNaNs(shown, low);
  cv::resize(shown, shown,
             {std::max(1, static_cast<int>(shown.cols * zoom)), std::max(1, static_cast<int>(shown.rows * zoom))}, 0, 0,
             zoom < 1 ? cv::INTER_AREA : cv::INTER_NEAREST);
  for (int y = 0; y < shown.rows; ++y)
    map_colors(shown[y], low, high, color_map(Measure::intensity), nullptr, 0, canvas.row(room.y + y) + room.x,
               shown.cols);
  const Pen pen(canvas);
  pen.write(cat(photo.title, std::setprecision(3), " (", low, " to ", high, ")"),
            {room.x, cell.y + line_height / 8, room.width, line_height}, ink);
  pen.clip({room.x, room.y, shown.cols, shown.rows});
  for (const auto& box : photo.boxes)
    pen.outline({room.x + box.x * zoom, room.y + box.y * zoom}, {box.width * zoom, box.height * zoom}, 1, palette(1));
}

}  // namespace

void Figure::write(const Path& path, bool overwrite) const {
  const int count = static_cast<int>(cells.size());
  const int columns = std::min(count, 2);
  const int bottom = (count + 1) / 2 * cell_height + line_height / 2;
  Canvas canvas(columns * cell_width + line_height, bottom + 3 * line_height / 2, line_height);
  for (int index = 0; index < count; ++index) {
    const Box cell{line_height / 2 + index % 2 * cell_width, line_height / 2 + index / 2 * cell_height, cell_width,
                   cell_height};
    std::visit([&](const auto& content) { draw(content, cell, canvas); }, cells[index]);
  }
  Pen(canvas).write(join(notes, " · "), {line_height, bottom, canvas.width - 2 * line_height, line_height}, caution);
  Frame picture{{}, {}, {reinterpret_cast<std::uint8_t*>(canvas.row(0))}, {4L * canvas.width}};
  picture.format.width = canvas.width;
  picture.format.height = canvas.height;
  picture.format.pixels = Pixels::bgrx;
  write_png(path, picture, overwrite);
}

}  // namespace spi
