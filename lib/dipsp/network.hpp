#pragma once

#include <vector>

#include "dipsp/options.hpp"
#include "nn/tensor.hpp"

namespace spi {

/// An untrained network as a pure function of one flat vector of weights, so that a step of Adam, a running average and
/// a snapshot are each one operation.
class Network {
 public:
  Network(Architecture architecture, int inputs, int outputs);

  /// The last layer starts at zero, so the fit starts from the estimate that it corrects.
  at::Tensor initial_weights(int seed) const;

  /// Each layer's kernel and bias, as views of the flat weights in the type to compute in.
  using Layers = std::vector<at::Tensor>;
  Layers unpack(const at::Tensor& weights, at::ScalarType type) const;

  /// All but the last two layers, and those two. Sides must be multiples of `granule`.
  at::Tensor trunk(const Layers& layers, const at::Tensor& input) const;
  at::Tensor head(const Layers& layers, const at::Tensor& features) const;

  static constexpr int granule = 4;
  static constexpr int reach = 24;  // pixels: no output depends on an input farther away

  bool operator==(const Network&) const = default;

 private:
  struct Shape {
    std::int64_t outputs, inputs, side;
    bool operator==(const Shape&) const = default;
  };

  at::Tensor apply(const Layers& layers, std::size_t layer, const at::Tensor& input, int stride = 1) const;

  Architecture architecture_;
  std::vector<Shape> shapes_;
};

}  // namespace spi
