#include "scenes.hpp"

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "numeric/statistics.hpp"
#include "sim/lamp.hpp"

namespace spi::bench {
namespace {

constexpr int pigments = 6;

/// Each pixel's amounts of the pigments.
Matrix dead_leaves(int side, std::mt19937& random) {
  std::uniform_real_distribution<double> any;
  Matrix amounts = Matrix::Constant(pigments, Index{side} * side, 0.4);
  for (int leaf = 0; leaf < side * side / 40; ++leaf) {
    const double radius = std::min(3 / std::sqrt(any(random) + 1e-9), side / 4.0);
    const Eigen::Vector2d center{side * any(random), side * any(random)};
    const Eigen::Vector2d shading{any(random) - 0.5, any(random) - 0.5};
    Vector mix(pigments);
    for (auto& amount : mix) amount = any(random);
    mix *= 0.25 + 0.6 * any(random);
    for (int y = std::max(0, static_cast<int>(center.y() - radius));
         y < std::min<double>(side, center.y() + radius + 1); ++y) {
      for (int x = std::max(0, static_cast<int>(center.x() - radius));
           x < std::min<double>(side, center.x() + radius + 1); ++x) {
        const Eigen::Vector2d offset = Eigen::Vector2d(x, y) - center;
        const double cover = std::clamp(radius - offset.norm(), 0.0, 1.0);
        amounts.col(y * side + x) +=
            cover * (mix * (1 + 0.25 * shading.dot(offset) / radius) - amounts.col(y * side + x));
      }
    }
  }
  return amounts;
}

}  // namespace

StoredFrame make_scene(const SceneOptions& options) {
  std::mt19937 random(options.seed);
  const Eigen::ArrayXd nm = Eigen::ArrayXd::LinSpaced(options.bands, 400, 850);
  Matrix spectra(options.bands, pigments);
  for (int pigment = 0; pigment < pigments; ++pigment)
    spectra.col(pigment) = 0.05 + (-0.5 * ((nm - 410 - 86 * pigment) / 55).square()).exp();
  spectra = Vector(nm.unaryExpr([&](double own) { return radiance(options.lamp, own); }))
                .cwiseQuotient(spectra.rowwise().sum())
                .asDiagonal() *
            spectra;
  const Matrix amounts = dead_leaves(options.side, random);

  Format format;
  format.media = Media::stokes;
  format.components = 4;
  format.width = format.height = options.side;
  format.bands = options.bands;
  format.wavelengths.assign(nm.begin(), nm.end());
  format.mark(&Provenance::simulated);
  StoredFrame scene(format);
  for (int band = 0; band < options.bands; ++band) {
    const Eigen::RowVectorXd intensity = spectra.row(band) * amounts;
    std::array<Stokes, 9> states{};
    for (int zone = 0; zone < 9; ++zone) {
      const double azimuth = 2.4 * zone + 2 * std::numbers::pi * options.cycles * band / (options.bands - 1);
      const double latitude = 0.6 * std::sin(1.7 * zone + 1);
      states[zone] = {1, options.degree * std::cos(latitude) * std::cos(azimuth),
                      options.degree * std::cos(latitude) * std::sin(azimuth), options.degree * std::sin(latitude)};
    }
    for (int pixel = 0; pixel < intensity.size(); ++pixel) {
      const auto& state =
          states[3 * (pixel / options.side * 3 / options.side) + pixel % options.side * 3 / options.side];
      for (int component = 0; component < 4; ++component)
        scene.cube().plane(component * options.bands + band)[pixel] =
            static_cast<float>(intensity[pixel] * state[component]);
    }
  }
  return scene;
}

StoredFrame encode(const Frame& scene, const Modulator& modulator, double sigma) {
  const int bands = scene.format.bands;
  auto format = cube_from(scene.format, Media::spectral, 1, bands);
  format.wavelengths = scene.format.wavelengths;
  StoredFrame readings(format);
  const Weights rows =
      modulator.measurement_matrix({Vector::Map(format.wavelengths.data(), bands), Vector::Zero(bands)}).cast<float>();
  const auto area = scene.cube().area();
  for (int band = 0; band < bands; ++band)
    mix(rows.row(band), {scene.cube().plane(band), area * bands}, {readings.cube().plane(band), area},
        static_cast<int>(area));
  const std::span values(readings.cube().data, area * bands);
  const auto spread = static_cast<float>(sigma) * std::ranges::max(values);
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): figures must repeat
  std::normal_distribution<float> noise;
  for (auto& value : values) value += spread * noise(random);
  return readings;
}

std::string plates_text(const std::vector<std::array<double, 2>>& mm_and_degrees, double error, bool exact) {
  std::string text = "[modulator]\nassume = \"least-polarized\"\n";
  for (const auto& [mm, degrees] : mm_and_degrees) {
    text += cat("[[modulator.retarder]]\nmaterial = \"quartz\"\nthickness_mm = ", spi::exact(mm * (1 + error)),
                "\nangle_deg = ", degrees, "\ntolerance_mm = ", exact ? 0 : 0.035 * mm, "\n");
    error = -error;
  }
  return text;
}

}  // namespace spi::bench
