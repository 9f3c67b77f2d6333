#include "surfaces.hpp"

#include <random>

namespace spi::test {
namespace {

constexpr int band_count = 56;
constexpr int outer_bands = 4;

double band_nm(int band) { return 410 + 370.0 * band / (band_count - 1); }

/// A number from 0 to 1 that follows from its arguments.
double chance(int first, int second) {
  return std::fmod(std::abs(std::sin(12.9898 * first + 78.233 * second + 1)) * 43758.5453, 1);
}

/// Of one surface in each band: its reading, and then its S0..S3.
std::vector<std::array<double, 5>> band_sums(const Surface& surface, const Exposure& exposure,
                                             const std::vector<model::Row>& rows, int first_nm) {
  std::vector<std::array<double, 5>> sums(band_count);
  std::vector<double> totals(band_count);
  for (int step = 0; step < std::ssize(rows); ++step) {
    const double nm = first_nm + step;
    const auto stokes = surface(nm);
    for (int band = 0; band < band_count; ++band) {
      const double weight = std::pow(2, -std::pow((nm / band_nm(band) - 1) / (0.035 / 2), 2));
      totals[band] += weight;
      const double light = weight * exposure.lamp(nm);
      sums[band][0] += light * model::reading(rows[step], stokes);
      for (int component = 0; component < 4; ++component) sums[band][1 + component] += light * stokes[component];
    }
  }
  for (int band = 0; band < band_count; ++band) {
    for (auto& sum : sums[band]) sum /= totals[band];
  }
  return sums;
}

}  // namespace

double reflectance(int paint, double nm) {
  double logit = 3 * chance(paint, 0) - 2;
  for (int feature = 0; feature < 2; ++feature) {
    const auto own = [&](int index) { return chance(paint, 1 + 6 * feature + index); };
    logit += (2.4 * own(0) - 1) * std::tanh((nm - 450 - 260 * own(1)) / (18 + 40 * own(2)));
    logit -= 0.8 * own(3) / (1 + std::pow((nm - 420 - 280 * own(4)) / (18 + 25 * own(5)), 2));
  }
  return 0.03 + 0.87 / (1 + std::exp(-logit));
}

Surface sheet_over(int paint, const std::array<double, 3>& state) {
  return [=](double nm) {
    const double s0 = reflectance(paint, nm);
    return model::Row{s0, s0 * state[0], s0 * state[1], s0 * state[2]};
  };
}

std::array<double, 3> some_state(int index) {
  const double degree = 0.3 + 0.6 * chance(index, 50);
  const double latitude = 1.6 * chance(index, 51) - 0.8;
  const double azimuth = 2.4 * index;
  return {degree * std::cos(latitude) * std::cos(azimuth), degree * std::cos(latitude) * std::sin(azimuth),
          degree * std::sin(latitude)};
}

Shot photograph(const std::vector<Surface>& surfaces, int width, int height,
                const std::function<int(int, int)>& surface_at, const Exposure& exposure) {
  constexpr int first_nm = 380;
  const auto plates = model::plates_in(exposure.actual);
  std::vector<model::Row> rows;
  for (int nm = first_nm; nm <= 830; ++nm) rows.push_back(model::modulator_row(plates, nm));
  std::vector<std::vector<std::array<double, 5>>> sums;
  double brightest = 0;
  for (const auto& surface : surfaces) {
    for (const auto& band : sums.emplace_back(band_sums(surface, exposure, rows, first_nm)))
      brightest = std::max(brightest, band[0]);
  }
  std::mt19937 random(exposure.seed);
  std::normal_distribution<double> noise;
  Shot shot{
      cube_of(width, height, 1, band_count, [&](int band, int x, int y) { return sums[surface_at(x, y)][band][0]; }),
      cube_of(width, height, 4, band_count, [&](int plane, int x, int y) {
        return sums[surface_at(x, y)][plane % band_count][1 + plane / band_count];
      })};
  for (auto& value : std::span(shot.readings.cube().data, shot.readings.cube().size()))
    value += static_cast<float>(exposure.noise * std::sqrt(std::abs(value) * brightest) * noise(random));
  auto& format = shot.readings.format;
  format.wavelengths.clear();
  for (int band = 0; band < band_count; ++band) {
    format.wavelengths.push_back(band_nm(band));
    format.fwhm.push_back(0.035 * band_nm(band));
  }
  format.instrument = exposure.told.empty() ? exposure.actual : exposure.told;
  return shot;
}

Shot photograph_chart(const std::vector<Surface>& surfaces, int side, const Exposure& exposure) {
  const int columns = std::min(6, static_cast<int>(surfaces.size()));
  return photograph(
      surfaces, columns * side, static_cast<int>(surfaces.size()) / columns * side,
      [&](int x, int y) { return y / side * columns + x / side; }, exposure);
}

Misses::Misses(const Frame& result, const Frame& truth) {
  const auto area = result.cube().area();
  const StoredErrorBars errors(result.errors.get());
  for (int band = outer_bands; band < band_count - outer_bands; ++band) {
    for (std::ptrdiff_t pixel = 0; pixel < area; ++pixel) {
      const auto state = [&](const Frame& frame, int component) {
        return frame.cube().plane(component * band_count + band)[pixel] / frame.cube().plane(band)[pixel];
      };
      const float miss = std::hypot(state(result, 1) - state(truth, 1), state(result, 2) - state(truth, 2),
                                    state(result, 3) - state(truth, 3));
      actual.push_back(std::isfinite(miss) ? miss : 1);
      stated.push_back(errors.planes.plane(band)[pixel]);
    }
  }
}

double Misses::within_two_errors() const {
  double within = 0;
  for (std::size_t at = 0; at < actual.size(); ++at) within += actual[at] <= 2 * stated[at] ? 1 : 0;
  return within / static_cast<double>(actual.size());
}

}  // namespace spi::test
