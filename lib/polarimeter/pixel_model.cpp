#include "polarimeter/pixel_model.hpp"

#include <opencv2/imgproc.hpp>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "cube/matrix_of.hpp"
#include "io/cube_file.hpp"
#include "optics/modulator.hpp"
#include "polarimeter/filter_design.hpp"

namespace spi {

PixelModel PixelModel::read(const Path& path, std::optional<std::uint32_t> checksum, int width, int height) {
  if (std::error_code ignored; !exists(path, ignored)) {
    throw Error(Fault::reading, "The instrument's pixel calibration, ", path.string(),
                ", does not exist. Keep it beside the instrument file, and name that file with instrument=.");
  }
  if (checksum && *checksum != checksum_of(path)) {
    throw Error(Fault::reading, path.string(),
                " is not the pixel calibration that the instrument was written with. Restore it, or name the "
                "instrument file that goes with it.");
  }
  const auto file = open_cube(path);
  if (file.format.planes() != 3 || file.format.width != width || file.format.height != height) {
    throw Error(Fault::stream, path.string(), " must hold 3 planes for these ", width, "x", height, " frames, but has ",
                file.format.planes(), " of ", file.format.width, "x", file.format.height,
                ". Use the camera's region as it was calibrated, or calibrate again.");
  }
  PixelModel model{Cube(3, height, width)};
  file.read(model.planes);
  for (std::ptrdiff_t at = 0; at < model.planes.area(); ++at) {
    float& own = model.planes.plane(gain)[at];
    if (!(own > 0 && std::isfinite(own + model.planes.plane(angle_deg)[at]) &&
          model.planes.plane(diattenuation)[at] > 0))
      own = not_a_number;
  }
  return model;
}

void PixelModel::write(const Path& path, bool overwrite) const {
  Format size;
  size.width = planes.width;
  size.height = planes.height;
  auto format = cube_from(size, Media::spectral, 1, 3);
  format.quantity = "pixel-calibration";
  format.band_names = {"gain", "angle", "diattenuation"};
  write_frame(path, frame_of(format, planes), overwrite);
}

std::array<float, 2> PixelModel::analyzer(int x, int y) const {
  const auto turn = static_cast<float>(radians(2 * planes.row(angle_deg, y)[x]));
  const float strength = planes.row(diattenuation, y)[x];
  return {strength * std::cos(turn), strength * std::sin(turn)};
}

std::array<float, 2> ideal_analyzer(int angle_deg) {
  const auto shares = stokes_shares(angle_deg);
  return {shares[1], shares[2]};
}

Cube local_means(CubeView plane, int period) {
  constexpr int cell = 96;
  Cube means(1, plane.height, plane.width);
  parallel_each(period * period, [&](int site) {
    const int left = site % period;
    const int top = site / period;
    if (left >= plane.width || top >= plane.height) return;
    cv::Mat2f own(ceil_div(plane.height - top, period), ceil_div(plane.width - left, period));
    for (int y = 0; y < own.rows; ++y) {
      for (int x = 0; x < own.cols; ++x) {
        const float value = plane.row(0, top + y * period)[left + x * period];
        own(y, x) = std::isfinite(value) ? cv::Vec2f(value, 1) : cv::Vec2f();
      }
    }
    cv::Mat2f coarse;
    cv::resize(own, coarse, {std::max(1, plane.width / cell), std::max(1, plane.height / cell)}, 0, 0, cv::INTER_AREA);
    cv::resize(coarse, own, own.size());
    for (int y = 0; y < own.rows; ++y) {
      for (int x = 0; x < own.cols; ++x)
        means.row(0, top + y * period)[left + x * period] = own(y, x)[0] / own(y, x)[1];
    }
  });
  return means;
}

}  // namespace spi
