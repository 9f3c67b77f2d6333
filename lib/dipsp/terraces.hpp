#pragma once

#include "cube/planes.hpp"

namespace spi {

/// A dictionary of states turns a smooth change, as over a curved surface, into terraces. This levels the steps of
/// `pooled` that the pixels' `own` coefficients do not show, and adds the error that it leaves to `variances`.
void level_terraces(CubeView own, CubeSpan pooled, CubeSpan variances);

}  // namespace spi
