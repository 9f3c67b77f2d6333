#include "forward_model.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <sstream>

namespace spi::test::model {
namespace {

using Complex = std::complex<double>;
using Jones = std::array<Complex, 2>;

constexpr double pi = std::numbers::pi;

/// Ghosh, "Dispersion-equation coefficients for the refractive index and birefringence of calcite and quartz crystals",
/// Optics Communications 163 (1999).
double quartz_birefringence(double nm) {
  const double inverse = 1e6 / (nm * nm);
  const double ordinary = 1.28604141 + 1.07044083 / (1 - 0.0100585997 * inverse) + 1.10202242 / (1 - 100 * inverse);
  const double extraordinary =
      1.28851804 + 1.09509924 / (1 - 0.0102101864 * inverse) + 1.15662475 / (1 - 100 * inverse);
  return std::sqrt(extraordinary) - std::sqrt(ordinary);
}

Jones turned(const Jones& field, double degrees) {
  const Complex turn = std::polar(1.0, degrees * pi / 180);
  return {turn.real() * field[0] - turn.imag() * field[1], turn.imag() * field[0] + turn.real() * field[1]};
}

/// The component along the slow axis falls behind.
Jones through(const Plate& plate, double nm, const Jones& field) {
  Jones along_axes = turned(field, -plate.degrees);
  along_axes[1] *= std::polar(1.0, -2 * pi * plate.mm * 1e6 * quartz_birefringence(nm) / nm);
  return turned(along_axes, plate.degrees);
}

/// From what four pure states give, as it would be measured. A quarter wave at 0° turns the last into +45°.
template <class Intensity>
Row row_of(const Intensity& intensity) {
  const double half = std::sqrt(0.5);
  const double horizontal = intensity({1, 0});
  const double mean = (horizontal + intensity({0, 1})) / 2;
  return {mean, horizontal - mean, intensity({half, half}) - mean, intensity({half, Complex(0, half)}) - mean};
}

}  // namespace

std::vector<Plate> plates_in(const std::string& instrument) {
  std::vector<Plate> plates;
  std::istringstream words(instrument);
  for (std::string word; words >> word;) {
    if (word == "[[modulator.retarder]]") plates.emplace_back();
    if (word == "thickness_mm") words >> word >> plates.back().mm;
    if (word == "angle_deg") words >> word >> plates.back().degrees;
  }
  return plates;
}

Row polarizer_row(double degrees) {
  return row_of([&](const Jones& field) { return std::norm(turned(field, -degrees)[0]); });
}

Row modulator_row(const std::vector<Plate>& plates, double nm, double fwhm) {
  const int reach = fwhm > 0 ? 200 : 0;  // steps of a hundredth of the width
  return row_of([&](const Jones& entering) {
    double sum = 0;
    double total = 0;
    for (int step = -reach; step <= reach; ++step) {
      Jones field = entering;
      for (const auto& plate : plates) field = through(plate, nm + step * fwhm / 100, field);
      const double response = std::exp2(-std::pow(step / 50.0, 2));
      sum += response * std::norm(field[0]);
      total += response;
    }
    return sum / total;
  });
}

double reading(const Row& row, const Row& stokes) {
  return std::inner_product(row.begin(), row.end(), stokes.begin(), 0.0);
}

std::vector<Complex> corners_of(const Grid& grid) {
  const Complex step = std::polar(grid.pitch, grid.tilt_degrees * pi / 180);
  const Complex first =
      grid.center - step * Complex(grid.columns - 1, grid.rows - 1) / 2.0 - Complex(grid.side - 1, grid.side - 1) / 2.0;
  std::vector<Complex> corners;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column)
      corners.push_back(first + step * Complex(column, row) +
                        (grid.offsets.empty() ? 0 : grid.offsets[corners.size()]));
  }
  return corners;
}

}  // namespace spi::test::model
