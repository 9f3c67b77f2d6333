#include "dipsp/network.hpp"

namespace spi {
namespace {

// Channels, at the two finer scales and at the coarsest.
constexpr int width = 32;
constexpr int coarse_width = 48;

/// Adds each coarse pixel to the four fine ones that it covers. Broadcasting is quicker than upsampling, both ways.
at::Tensor add_coarse(const at::Tensor& fine, const at::Tensor& coarse) {
  const auto sizes = coarse.sizes();
  const auto blocks = fine.permute({0, 2, 3, 1}).reshape({sizes[0], sizes[2], 2, sizes[3], 2, sizes[1]});
  const auto sum = blocks + coarse.permute({0, 2, 3, 1}).unsqueeze(2).unsqueeze(4);
  return sum.view({sizes[0], 2 * sizes[2], 2 * sizes[3], sizes[1]}).permute({0, 3, 1, 2});
}

at::Tensor doubled(const at::Tensor& coarse) {
  return at::upsample_bilinear2d(coarse.to(at::kFloat), {2 * coarse.size(2), 2 * coarse.size(3)}, false)
      .to(coarse.scalar_type());
}

}  // namespace

Network::Network(const NetworkShape& shape, int seed) : shape_(shape), layers_(seed) {
  const at::NoGradGuard untracked;
  head(trunk(at::zeros({1, shape.inputs, granule, granule})));  // a first pass makes the weights
  initial_weights_ = layers_.flatten();
}

at::Tensor Network::res_unet(const at::Tensor& input) {
  const auto residual = [&](const char* name, const at::Tensor& features) {
    return features + layers_.conv(name, features.relu(), {features.size(1)});
  };
  const auto halved = [&](const char* name, const at::Tensor& features, int outputs) {
    return layers_.conv(name, features.relu(), {.outputs = outputs, .side = 2, .stride = 2});
  };
  const auto fine = residual("fine.down", layers_.conv("fine.in", input, {width, 1}));
  const auto middle = residual("middle.down", halved("middle.in", fine, width));
  const auto coarse = residual("coarse", halved("coarse.in", middle, coarse_width));
  const auto merged = residual("middle.up", add_coarse(middle, layers_.conv("coarse.out", coarse.relu(), {width, 1})));
  return residual("fine.up", add_coarse(fine, merged));
}

// The decoder of Heckel and Hand, "Deep Decoder: Concise Image Representations from Untrained Non-convolutional
// Networks" (ICLR 2019), has only 1×1 convolutions and bilinear doubling. Ours is fed noise at each scale.
at::Tensor Network::deep_decoder(const at::Tensor& input) {
  const auto mixed = [&](const char* name, const at::Tensor& planes) { return layers_.conv(name, planes, {width, 1}); };
  const auto half = at::avg_pool2d(input.to(at::kFloat), 2);
  const auto coarse = mixed("coarse.in", at::avg_pool2d(half, 2)).relu();
  const auto middle = (mixed("middle.in", half) + doubled(mixed("coarse.out", coarse))).relu();
  return mixed("fine.in", input) + doubled(mixed("middle.out", middle));
}

at::Tensor Network::trunk(const at::Tensor& input) {
  return shape_.architecture == Architecture::res_unet ? res_unet(input) : deep_decoder(input);
}

at::Tensor Network::head(const at::Tensor& features) {
  const auto mixed = features + layers_.conv("head.mix", features.relu(), {width, 1}).relu();
  return layers_.conv("head.out", mixed, {.outputs = shape_.outputs, .side = 1, .gain = 0});
}

}  // namespace spi
