#pragma once

#include "rigs.hpp"

// Scenes of rough paints under ordinary lamps, read through wide bands with shot noise. Neither the paints nor the sums
// are the simulator's.
namespace spi::test {

using Surface = std::function<model::Row(double nm)>;

/// Random steps and Lorentzian dips in the logarithm, between 3% and 90%.
double reflectance(int paint, double nm);

/// A paint behind a sheet that gives it this state.
Surface sheet_over(int paint, const std::array<double, 3>& state);

/// One of many states, with a degree from 0.3 to 0.9.
std::array<double, 3> some_state(int index);

struct Exposure {
  std::string actual = dual;
  std::string told = {};
  std::function<double(double nm)> lamp = [](double) { return 1.0; };
  double noise = 0.01;  // at the brightest reading
  int seed = 1;
};

struct Shot {
  StoredFrame readings;
  StoredFrame truth;
};

/// 56 bands of 3.5% from 410 to 780 nm. `surface_at(x, y)` picks each pixel's surface.
Shot photograph(const std::vector<Surface>& surfaces, int width, int height,
                const std::function<int(int x, int y)>& surface_at, const Exposure& exposure = {});

/// The surfaces as square patches, six to a row.
Shot photograph_chart(const std::vector<Surface>& surfaces, int side, const Exposure& exposure = {});

/// The length of the error in (S1, S2, S3) / S0, and the error bar, of each pixel in each band but the outermost.
struct Misses {
  Misses(const Frame& result, const Frame& truth);

  double within_two_errors() const;

  std::vector<float> actual;
  std::vector<float> stated;
};

}  // namespace spi::test
