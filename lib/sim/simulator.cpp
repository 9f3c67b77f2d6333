#include "sim/simulator.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "lenslet/camera.hpp"
#include "mosaic/format.hpp"

namespace spi {
namespace {

class LensletSimulator : public Simulator {
 public:
  explicit LensletSimulator(const Instrument& instrument) : camera_(instrument) {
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

  Vector truth_nm() const override { return camera_.centers_nm; }

  void expose_row(const Chart& chart, int y, float* light) const override {
    std::fill_n(light, camera_.width, 0);
    for (const auto& [left, top] : camera_.corners) {
      const int begin = std::max(0, static_cast<int>(std::ceil(left)));
      const int end = std::min(camera_.width, static_cast<int>(std::ceil(left)) + camera_.side);
      if (y >= top && y < top + camera_.side && begin < end)
        chart.paint(readings_[y], begin - left, y - top, light + begin, end - begin);
    }
  }

 private:
  LensletCamera camera_;
  std::vector<Vector> readings_;  // of each kind of surface, on each sensor row
};

class MosaicSimulator : public Simulator {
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
  Vector truth_nm() const override { return nm_; }

  void expose_row(const Chart& chart, int y, float* light) const override {
    const int period = pattern_.colors ? 4 : 2;
    float* view = light + size_[0];
    for (int phase = 0; phase < period; ++phase) {
      chart.paint(readings_[y % 4 * 4 + phase], 0, y, view, size_[0]);
      for (int x = phase; x < size_[0]; x += period) light[x] = view[x];
    }
  }

 private:
  MosaicPattern pattern_;
  std::array<int, 2> size_;
  Vector nm_;
  std::array<Vector, 16> readings_;  // of each kind of surface, at each site of the 4×4 cell
};

}  // namespace

void Simulator::expose(const Chart& chart, const Readout& readout, Frame& frame) const {
  parallel_for(frame.format.height, 64, [&](int begin, int end) {
    const Floats light(2L * frame.format.width);
    for (int y = begin; y < end; ++y) {
      expose_row(chart, y, light.data());
      readout.read_row(light.data(), y, frame);
    }
  });
}

std::unique_ptr<Simulator> simulate(const Instrument& instrument) {
  if (!instrument.mosaic) return std::make_unique<LensletSimulator>(instrument);
  return std::make_unique<MosaicSimulator>(*instrument.mosaic,
                                           instrument.sensor.value_or(Sensor()).size.value_or(std::array{2448, 2048}));
}

}  // namespace spi
