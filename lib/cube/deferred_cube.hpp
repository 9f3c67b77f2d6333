#pragma once

#include "cube/planes.hpp"
#include "numeric/matrix.hpp"

namespace spi {

/// A cube in a form far smaller than its planes, which are written only if someone needs them. Any thread may read it.
class DeferredCube {
 public:
  virtual ~DeferredCube() = default;

  virtual void write(CubeSpan cube) const = 0;

  /// Writes `weights` × the planes, without writing those.
  virtual void blend(const Weights& weights, CubeSpan out) const = 0;
};

}  // namespace spi
