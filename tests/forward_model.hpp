#pragma once

#include <array>
#include <complex>
#include <string>
#include <vector>

// The optics that tests make their inputs with. It shares no code with lib, and takes another way to each answer: Jones
// vectors where lib has Mueller matrices, and complex numbers where it has sines and cosines. So a mistake in lib does
// not cancel itself out.
namespace spi::test::model {

using Row = std::array<double, 4>;

struct Plate {
  double mm;  // of quartz
  double degrees;
};

/// The plates that TOML lists, read without lib's parser.
std::vector<Plate> plates_in(const std::string& instrument);

/// The share of each Stokes component that passes an ideal polarizer.
Row polarizer_row(double degrees);

/// The same for plates before a horizontal polarizer, averaged over a Gaussian band.
Row modulator_row(const std::vector<Plate>& plates, double nm, double fwhm = 0);

double reading(const Row& row, const Row& stokes);

struct Grid {
  int rows;
  int columns;
  double pitch;
  double tilt_degrees;
  int side;  // of a sub-image
  std::complex<double> center;
  std::vector<std::complex<double>> offsets = {};
};

/// Where each sub-image's first pixel falls on the sensor, as x + iy, row by row.
std::vector<std::complex<double>> corners_of(const Grid& grid);

}  // namespace spi::test::model
