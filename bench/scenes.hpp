#pragma once

#include "io/stored_frame.hpp"
#include "optics/modulator.hpp"
#include "sim/lamp.hpp"

namespace spi::bench {

struct SceneOptions {
  int side = 128;
  int bands = 100;    // from 400 to 850 nm
  double cycles = 0;  // that the polarization turns through across them
  double degree = 0.6;
  Lamp lamp = Lamp::even;
  int seed = 1;
};

/// Overlapping discs, as in the dead-leaves model of natural pictures, each shaded and with its own mix of six smooth
/// spectra. Nine square zones have each their own polarization. S0 is at most 1.
StoredFrame make_scene(const SceneOptions& options);

/// The readings, with Gaussian noise of `sigma` times the brightest.
StoredFrame encode(const Frame& scene, const Modulator& modulator, double sigma);

/// Quartz plates as an instrument file; `error` scales their thicknesses.
std::string plates_text(const std::vector<std::array<double, 2>>& mm_and_degrees, double error = 0, bool exact = true);

}  // namespace spi::bench
