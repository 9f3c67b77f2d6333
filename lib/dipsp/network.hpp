#pragma once

#include "dipsp/options.hpp"
#include "nn/layers.hpp"

namespace spi {

struct NetworkShape {
  Architecture architecture;
  int inputs;
  int outputs;

  bool operator==(const NetworkShape&) const = default;
};

/// An untrained network as a function of one flat vector of weights, so that a step of Adam and a snapshot are each one
/// operation.
class Network {
 public:
  Network(const NetworkShape& shape, int seed);

  /// The last layer starts at zero, so the fit starts with no preference.
  const at::Tensor& initial_weights() const { return initial_weights_; }

  /// Later passes use these weights, and compute in this type.
  void bind(const at::Tensor& weights, at::ScalarType type) { layers_.bind(weights, type); }

  /// All but the last two layers, and those two. Sides must be multiples of `granule`.
  at::Tensor trunk(const at::Tensor& input);
  at::Tensor head(const at::Tensor& features);

  static constexpr int granule = 4;

 private:
  at::Tensor res_unet(const at::Tensor& input);
  at::Tensor deep_decoder(const at::Tensor& input);

  NetworkShape shape_;
  Layers layers_;
  at::Tensor initial_weights_;
};

}  // namespace spi
