#include "demod/methods/rivals.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

namespace spi {

Cube plain_readings(const Problem& problem) {
  const auto cube = problem.readings.cube;
  Cube plain(cube.count, cube.height, cube.width);
  problem.readings.equalizer.apply(cube, plain);
  parallel_each(cube.height, [&](int y) {
    const auto dead = [&](int x) { return problem.dead(std::ptrdiff_t{y} * cube.width + x); };
    int source = 0;
    while (source < cube.width && dead(source)) ++source;
    for (int x = 0; x < cube.width; ++x) {
      if (!dead(x)) source = x;
      for (int band = 0; dead(x) && band < cube.count; ++band)
        plain.row(band, y)[x] = source < cube.width ? plain.row(band, y)[source] : 0;
    }
  });
  return plain;
}

float noise_level(const Problem& problem) {
  return static_cast<float>(problem.subspace.noise.norm() / std::sqrt(problem.rows.rows()));
}

SharedErrorBars judge_rival(const Problem& problem, CubeSpan stokes) {
  const int bands = stokes.count / 4;
  const Cube live(stokes.count, stokes.height, stokes.width);
  problem.live.write(live);
  auto errors = std::make_shared<StoredErrorBars>(&problem.live);
  const auto plane = [&](CubeSpan cube, int index) { return Eigen::ArrayXf::Map(cube.plane(index), cube.area()); };
  parallel_each(bands, [&](int band) {
    Eigen::ArrayXf variance = plane(errors->planes, band).square();
    for (int component = 1; component < 4; ++component) {
      const int index = component * bands + band;
      const Eigen::ArrayXf apart = plane(stokes, index) / plane(stokes, band) - plane(live, index) / plane(live, band);
      variance += apart.isFinite().select(apart.square(), square(largest_error));
    }
    plane(errors->planes, band) = variance.sqrt();
    for (int component = 0; component < 4; ++component) {
      auto values = plane(stokes, component * bands + band);
      values = variance.isNaN().select(not_a_number, values);
    }
  });
  // How much of the difference would average out is not known.
  plane(errors->planes, errors->noise_share_plane()).setZero();
  return errors;
}

}  // namespace spi
