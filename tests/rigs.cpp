#include "rigs.hpp"

#include <random>

namespace spi::test {

StoredFrame readings_of(const Frame& scene, const std::string& actual, double sigma, const std::string& told) {
  const int bands = scene.format.bands;
  auto format = cube_from(scene.format, Media::spectral, 1, bands);
  format.wavelengths = scene.format.wavelengths;
  format.instrument = told.empty() ? actual : told;
  StoredFrame readings(format);
  const auto plates = model::plates_in(actual);
  for (int band = 0; band < bands; ++band) {
    const auto row = model::modulator_row(plates, format.wavelengths[band]);
    for (std::ptrdiff_t pixel = 0; pixel < scene.cube().area(); ++pixel) {
      const auto component = [&](int index) { return scene.cube().plane(index * bands + band)[pixel]; };
      readings.cube().plane(band)[pixel] =
          static_cast<float>(model::reading(row, {component(0), component(1), component(2), component(3)}));
    }
  }
  const std::span values(readings.cube().data, readings.cube().size());
  const auto spread = static_cast<float>(sigma) * std::ranges::max(values);
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  std::normal_distribution<float> noise;
  for (auto& value : values) value += spread * noise(random);
  return readings;
}

StoredFrame lenslet_frame(const model::Grid& grid, const std::function<double(double, double, double)>& count_at) {
  const auto corners = model::corners_of(grid);
  return gray_frame(560, 420, [&](int x, int y) {
    for (const auto corner : corners) {
      const auto within = std::complex<double>(x, y) - corner;
      if (std::min(within.real(), within.imag()) >= 0 && std::max(within.real(), within.imag()) < grid.side)
        return count_at(within.real(), within.imag(), rig_nm(y));
    }
    return 0.0;
  });
}

void edit_rig(const std::function<void(Instrument&)>& change) {
  auto instrument = load_instrument("rig.toml");
  change(instrument);
  write_file("rig.toml", text_of(instrument), true);
}

std::vector<std::string> reconstructors() {
  if (has_networks()) return {"stokesdemod", "dipsp max-iterations=20"};
  return {"stokesdemod"};
}

}  // namespace spi::test
