#include "sim/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "polarimeter/format.hpp"
#include "sim/flaws.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {
namespace {

/// What all cameras share: a subject, as large as their picture of it.
class SubjectSimulator : public Simulator {
 public:
  SubjectSimulator(std::unique_ptr<Subject> subject, std::array<int, 2> size)
      : subject_(std::move(subject)), size_(size) {
    check_size(size[0], size[1], 1, "The instrument's sensor");
  }

  Format frames() const override {
    Format format;
    format.width = size_[0];
    format.height = size_[1];
    return format;
  }
  void prepare(std::int64_t /*number*/, double seconds) override {
    const auto picture = truth(frames());
    subject_->place(picture.width, picture.height, seconds);
  }
  void paint_truth(CubeSpan cube) const override { subject_->paint_truth(bands_, cube); }

 protected:
  std::unique_ptr<Subject> subject_;
  std::array<int, 2> size_;
  Bands bands_;  // of the truth
};

class SpectrometerSimulator : public SubjectSimulator {
 public:
  SpectrometerSimulator(const Instrument& instrument, std::unique_ptr<Subject> subject, int copy)
      : SubjectSimulator(std::move(subject), sensor_size(instrument)), spectrometer_(instrument), copy_(copy) {
    const auto& dispersion = spectrometer_.dispersion;
    bands_ = spectrometer_.bands;
    margin_ = static_cast<int>(std::ceil(std::abs(dispersion.slant_px) + std::abs(dispersion.smile_px)));
    finer_ = margin_ > 0 || dispersion.along_columns ? 8 : 1;
    const auto& modulator = need(instrument, &Instrument::modulator, "modulator");
    const int places = dispersion.length() + 2 * margin_;
    Vector nm =
        Vector::LinSpaced((places - 1L) * finer_ + 1, -margin_, places - 1 - margin_).unaryExpr([&](double place) {
          return std::clamp(dispersion.nm_at(place), shortest_nm, longest_nm);
        });
    if (modulator.measured) nm = nm.cwiseMax(bands_.nm.minCoeff()).cwiseMin(bands_.nm.maxCoeff());
    readings_ = subject_->readings(
        modulator, dispersion.bands_at(nm), copy > 0 ? flawed_efficiency : [](double) { return 1.0; });
  }

  Format truth(const Format& frames) const override {
    auto format = spectrometer_.cube_format(frames);
    format.media = Media::stokes;
    format.components = 4;
    return format;
  }

  void expose_row(int y, float* light) const override {
    if (spectrometer_.lenslets) {
      expose_lenslets(*spectrometer_.lenslets, y, light);
    } else {
      expose_slit(y, light);
    }
  }

 private:
  const Vector& readings_at(double x, double y) const {
    const auto index = std::lround((spectrometer_.dispersion.place_of(x, y) + margin_) * finer_);
    return readings_[std::clamp<long>(index, 0, std::ssize(readings_) - 1)];
  }

  void expose_lenslets(const LensletCamera& camera, int y, float* light) const {
    std::fill_n(light, camera.width, 0);
    const double half = camera.side / 2.0;
    for (int lenslet = 0; lenslet < std::ssize(camera.corners); ++lenslet) {
      const auto [left, top] = camera.corners[lenslet];
      if (y < top || y >= top + camera.side) continue;
      const int begin = std::max(0, static_cast<int>(std::ceil(left)));
      const int end = std::min(camera.width, static_cast<int>(std::ceil(left)) + camera.side);
      if (begin < end) subject_->paint(readings_at(left + half, y), begin - left, y - top, light + begin, end - begin);
      for (int x = begin; x < end && copy_ > 0; ++x)
        light[x] *=
            static_cast<float>(flawed_transmittance(copy_, lenslet, (x - left) / half - 1, (y - top) / half - 1));
    }
  }

  /// A sensor row is one point of the picture, which is a blend of few kinds of surface.
  void expose_slit(int y, float* light) const {
    std::fill_n(light, size_[0], 0);
    const auto kinds = readings_.front().size();
    for (Index kind = 0; kind < kinds; ++kind) {
      float share = 0;
      subject_->paint(Vector::Unit(kinds, kind), y, 0, &share, 1);
      const Vector* first = &readings_at(0, y);
      for (std::ptrdiff_t x = 0; x < size_[0] && share != 0; ++x)
        light[x] += share * static_cast<float>(first[x * finer_][kind]);
    }
  }

  Spectrometer spectrometer_;
  int copy_;
  int margin_;
  int finer_;
  std::vector<Vector> readings_;  // of each kind of surface, `finer_` to a place, from `margin_` before the first
};

class MosaicSimulator : public SubjectSimulator {
 public:
  MosaicSimulator(const Instrument& instrument, std::unique_ptr<Subject> subject, int copy)
      : SubjectSimulator(std::move(subject),
                         instrument.sensor.value_or(Sensor()).size.value_or(std::array{2448, 2048})),
        pattern_(*instrument.mosaic) {
    const Vector nm = pattern_.colors ? Vector{{610, 540, 460}} : Vector{{550.0}};
    bands_ = {nm, Vector::Constant(nm.size(), pattern_.colors ? 80 : 300)};
    for (Index band = 0; band < nm.size(); ++band) stokes_.push_back(subject_->stokes_at(nm[band], bands_.fwhm[band]));
    if (copy > 0) pixels_ = flawed_polarizers(pattern_, size_[0], size_[1], copy);
  }

  Format frames() const override {
    auto format = SubjectSimulator::frames();
    format.pattern = pattern_.pattern_text();
    format.color = pattern_.color_text();
    return format;
  }
  Format truth(const Format& frames) const override {
    return polarization_format(frames, 3, pattern_.colors.has_value());
  }

  void expose_row(int y, float* light) const override {
    const int period = pattern_.period();
    float* view = light + size_[0];
    for (int phase = 0; phase < period; ++phase) {
      const auto& stokes = stokes_[pattern_.band_at(phase, y)];
      const Vector ideal = stokes * Polarizer{1.0 * pattern_.angle_at(phase, y)}.row().transpose();
      subject_->paint(pixels_ ? Vector(stokes.col(0) / 2) : ideal, 0, y, view, size_[0]);
      for (int x = phase; x < size_[0]; x += period) light[x] = view[x];
      for (int axis = 0; axis < 2 && pixels_; ++axis) {
        subject_->paint(stokes.col(1 + axis) / 2, 0, y, view, size_[0]);
        for (int x = phase; x < size_[0]; x += period) light[x] += view[x] * pixels_->analyzer(x, y)[axis];
      }
    }
  }

 private:
  MosaicPattern pattern_;
  std::vector<Matrix> stokes_;  // of each kind of surface, in each band
  std::optional<PixelModel> pixels_;
};

}  // namespace

std::unique_ptr<Simulator> simulate_camera(const Instrument& instrument, std::unique_ptr<Subject> subject, int copy) {
  if (instrument.mosaic) return std::make_unique<MosaicSimulator>(instrument, std::move(subject), copy);
  return std::make_unique<SpectrometerSimulator>(instrument, std::move(subject), copy);
}

}  // namespace spi
