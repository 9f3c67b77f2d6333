#include "sim/flaws.hpp"

#include <cmath>
#include <opencv2/core.hpp>

#include "base/parallel.hpp"
#include "cube/matrix_of.hpp"
#include "instrument/editing.hpp"
#include "numeric/statistics.hpp"
#include "sim/scramble.hpp"

namespace spi {
namespace {

enum Part { lenslet_grid, dispersion, plates, polarizers, transmittances, pixels };

cv::RNG random_for(int copy, Part part, int index = 0) { return {scramble(scramble(scramble(copy) + part) + index)}; }

Lenslets misplaced(Lenslets lenslets, std::array<int, 2> sensor, cv::RNG random) {
  const double unit = lenslets.pitch_px / 400;
  auto center = lenslets.center_px.value_or(std::array{(sensor[0] - 1) / 2.0, (sensor[1] - 1) / 2.0});
  for (auto& along : center) along += random.uniform(-1.0, 1.0) * (1 + 4 * unit);
  lenslets.center_px = center;
  lenslets.pitch_px *= random.uniform(1.0, 1.002);
  lenslets.tilt_deg = std::clamp(lenslets.tilt_deg + random.uniform(-0.04, 0.04), -45.0, 45.0);
  lenslets.offsets_px.resize(static_cast<std::size_t>(lenslets.rows) * lenslets.columns);
  for (auto& offset : lenslets.offsets_px) {
    for (auto& along : offset) along += random.uniform(-0.8, 0.8);
  }
  return lenslets;
}

Dispersion bent(const Dispersion& nominal, cv::RNG random) {
  auto built = nominal;
  const double span = nominal.nm.back() - nominal.nm.front();
  // The ends only move outward, so that the nominal bands stay on the sensor.
  const double first = -span * random.uniform(0.002, 0.008);
  const double last = span * random.uniform(0.002, 0.008);
  const double bow = span * random.uniform(0.004, 0.01) * (random.uniform(0, 2) == 0 ? 1 : -1);
  built.nm = {nominal.nm.front() + first, nominal.nm_at((nominal.length() - 1) / 2.0) + bow, nominal.nm.back() + last};
  const double wider = random.uniform(0.88, 1.12);
  built.fwhm_fraction = std::min(0.25, built.fwhm_fraction * wider);
  for (auto& width : built.fwhm_nm) width *= wider;
  if (!nominal.along_columns) return built;
  built.slant_px += random.uniform(-2.0, 2.0);
  built.smile_px += random.uniform(1.0, 3.0);
  return built;
}

}  // namespace

Instrument as_built(const Instrument& nominal, int copy) {
  auto built = nominal;
  if (nominal.lenslets)
    built = with_lenslets(built, misplaced(*nominal.lenslets, sensor_size(nominal), random_for(copy, lenslet_grid)));
  if (auto spread = nominal.filter ? nominal.filter : nominal.spectrograph) {
    spread->sensor = sensor_size(nominal);
    built = with_dispersion(built, bent(*spread, random_for(copy, dispersion)));
  }
  if (!nominal.modulator || nominal.modulator->measured) return built;
  auto random = random_for(copy, plates);
  auto modulator = *nominal.modulator;
  for (auto& plate : modulator.retarders) {
    plate.thickness_mm *= random.uniform(0.975, 1.025);
    plate.tolerance_mm = 0;
    plate.angle_deg += random.uniform(-2.0, 2.0);
  }
  modulator.polarizer.angle_deg += random.uniform(-1.5, 1.5);
  modulator.polarizer.min_transmittance = modulator.polarizer.max_transmittance * random.uniform(0.01, 0.03);
  return with_polarizer(with_plates(built, modulator.retarders), modulator.polarizer);
}

PixelModel flawed_polarizers(const MosaicPattern& pattern, int width, int height, int copy) {
  PixelModel model{Cube(3, height, width)};
  auto random = random_for(copy, polarizers);
  matrix_of(model.planes, PixelModel::gain) = 1;
  auto angles = matrix_of(model.planes, PixelModel::angle_deg);
  auto strengths = matrix_of(model.planes, PixelModel::diattenuation);
  random.fill(angles, cv::RNG::NORMAL, 0, 0.7);
  random.fill(strengths, cv::RNG::NORMAL, 0, 0.01);
  for (int site = 0; site < 4; ++site) {
    const auto angle = static_cast<float>(pattern.angles[site]) + random.uniform(-1.0F, 1.0F);
    const auto strength = random.uniform(0.92F, 0.96F);
    for (int y = site / 2; y < height; y += 2) {
      for (int x = site % 2; x < width; x += 2) {
        angles(y, x) += angle;
        strengths(y, x) += strength;
      }
    }
  }
  return model;
}

double flawed_efficiency(double nm) { return 0.3 + 0.65 * std::exp(-square((nm - 610) / 170)); }

double flawed_transmittance(int copy, int lenslet, double x, double y) {
  return (1 - 0.1 * static_cast<double>(scramble(scramble(copy) + transmittances + 8ULL * lenslet) % 1024) / 1024) *
         (1 - 0.08 * (x * x + y * y));
}

FlawedSensor::FlawedSensor(int width, int height, int copy) : maps_(2, height, width) {
  parallel_each(height, [&](int y) {
    auto random = random_for(copy, pixels, y);
    cv::Mat1f gains = matrix_of(maps_, 0).row(y);
    cv::Mat1f dark = matrix_of(maps_, 1).row(y);
    random.fill(gains, cv::RNG::NORMAL, 0.95, 0.015);
    random.fill(dark, cv::RNG::NORMAL, 0.012, 0.001);
    for (int x = 0; x < width; ++x) {
      gains(x) *= static_cast<float>(1 - 0.2 * (square(1.0 * x / width - 0.5) + square(1.0 * y / height - 0.5)));
      const auto lot = random.next() % 80000;
      if (lot == 0) gains(x) = 0;
      if (lot == 1) dark(x) = random.uniform(0.1F, 1.2F);
    }
  });
}

void FlawedSensor::apply(int y, float* light) const {
  const auto row = [&](int map) { return Eigen::ArrayXf::Map(maps_.row(map, y), maps_.width); };
  Eigen::ArrayXf::Map(light, maps_.width) = Eigen::ArrayXf::Map(light, maps_.width) * row(0) + row(1);
}

}  // namespace spi
