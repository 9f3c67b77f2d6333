#include "sim/simulator.hpp"

#include <algorithm>

#include "lenslet/camera.hpp"
#include "mosaic/format.hpp"
#include "sim/chart.hpp"

namespace spi {
namespace {

/// What the two cameras share: the chart, as large as their picture of it.
class ChartSimulator : public Simulator {
 public:
  void prepare(std::int64_t /*number*/, double seconds) override {
    const auto picture = truth(frames());
    chart_.emplace(picture.width, picture.height, seconds);
  }

  void paint_truth(CubeSpan cube) const override { chart_->paint_truth(nm_, cube); }

 protected:
  std::optional<Chart> chart_;
  Vector nm_;  // of the truth's bands
};

class LensletSimulator : public ChartSimulator {
 public:
  explicit LensletSimulator(const Instrument& instrument) : camera_(instrument) {
    nm_ = camera_.centers_nm;
    Vector nm(camera_.height);
    for (int y = 0; y < camera_.height; ++y) nm[y] = camera_.nm_at(y);
    const Matrix rows = need(instrument, &Instrument::modulator, "modulator").rows(camera_.bands_at(nm));
    for (int y = 0; y < camera_.height; ++y) readings_.emplace_back(Chart::stokes_at(nm[y]) * rows.row(y).transpose());
  }

  Format frames() const override {
    Format format;
    format.width = camera_.width;
    format.height = camera_.height;
    return format;
  }

  Format truth(const Format& frames) const override {
    auto format = camera_.cube_format(frames);
    format.media = Media::stokes;
    format.components = 4;
    return format;
  }

  void expose_row(int y, float* light) const override {
    std::fill_n(light, camera_.width, 0);
    for (const auto& [left, top] : camera_.corners) {
      const int begin = std::max(0, static_cast<int>(std::ceil(left)));
      const int end = std::min(camera_.width, static_cast<int>(std::ceil(left)) + camera_.side);
      if (y >= top && y < top + camera_.side && begin < end)
        chart_->paint(readings_[y], begin - left, y - top, light + begin, end - begin);
    }
  }

 private:
  LensletCamera camera_;
  std::vector<Vector> readings_;  // of each kind of surface, on each sensor row
};

class MosaicSimulator : public ChartSimulator {
 public:
  MosaicSimulator(const MosaicPattern& pattern, std::array<int, 2> size) : pattern_(pattern), size_(size) {
    check_size(size[0], size[1], 1, "The instrument's sensor");
    nm_ = pattern.colors ? Vector{{610, 540, 460}} : Vector{{550.0}};
    for (int site = 0; site < 16; ++site) {
      const Polarizer polarizer{static_cast<double>(pattern.angle_at(site % 4, site / 4))};
      readings_[site] = Chart::stokes_at(nm_[pattern.band_at(site % 4, site / 4)]) * polarizer.row().transpose();
    }
  }

  Format frames() const override {
    Format format;
    format.width = size_[0];
    format.height = size_[1];
    format.pattern = pattern_.pattern_text();
    format.color = pattern_.color_text();
    return format;
  }

  Format truth(const Format& frames) const override {
    return polarization_format(frames, 3, pattern_.colors.has_value());
  }

  void expose_row(int y, float* light) const override {
    const int period = pattern_.colors ? 4 : 2;
    float* view = light + size_[0];
    for (int phase = 0; phase < period; ++phase) {
      chart_->paint(readings_[y % 4 * 4 + phase], 0, y, view, size_[0]);
      for (int x = phase; x < size_[0]; x += period) light[x] = view[x];
    }
  }

 private:
  MosaicPattern pattern_;
  std::array<int, 2> size_;
  std::array<Vector, 16> readings_;  // of each kind of surface, at each site of the 4×4 cell
};

}  // namespace

std::unique_ptr<Simulator> simulate_chart(const Instrument& instrument) {
  if (!instrument.mosaic) return std::make_unique<LensletSimulator>(instrument);
  return std::make_unique<MosaicSimulator>(*instrument.mosaic,
                                           instrument.sensor.value_or(Sensor()).size.value_or(std::array{2448, 2048}));
}

}  // namespace spi
