#pragma once

#include "sim/simulator.hpp"

namespace spi {

enum class Surface { ink, paper, wood, steel };
enum class Shapes { scribbles, letters };

struct GroundGlassOptions {
  double distance = 40;  // mm, from the glass to the target
  Surface target_material = Surface::ink;
  Surface ground_material = Surface::paper;
  Shapes shapes = Shapes::scribbles;
};

/// The TSMPN-PSI paper's rig: a mosaic camera looks through ground glass at a target, under horizontally polarized
/// light from its own side. Each frame has a new target, which follows from the seed and the frame's number.
std::unique_ptr<Simulator> simulate_ground_glass(const MosaicPattern& pattern, const GroundGlassOptions& options,
                                                 int seed);

}  // namespace spi
