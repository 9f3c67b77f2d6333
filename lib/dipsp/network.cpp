#include "dipsp/network.hpp"

#include <cmath>

namespace spi {
namespace {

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

Network::Network(Architecture architecture, int inputs, int outputs) : architecture_(architecture) {
  constexpr int width = 32;
  constexpr int deep = 48;
  if (architecture == Architecture::res_unet) {
    shapes_ = {{width, inputs, 1}, {width, width, 3}, {width, width, 2},  {width, width, 3},
               {deep, width, 2},   {deep, deep, 3},   {width, deep, 1},   {width, width, 3},
               {width, width, 3},  {width, width, 1}, {outputs, width, 1}};
  } else {
    shapes_ = {{width, inputs, 1}, {width, inputs, 1}, {width, width, 1},  {width, inputs, 1},
               {width, width, 1},  {width, width, 1},  {outputs, width, 1}};
  }
}

at::Tensor Network::initial_weights(int seed) const {
  auto generator = at::detail::createCPUGenerator(seed);  // the global one is shared with other elements
  std::vector<at::Tensor> parts;
  for (const auto& shape : shapes_) {
    const auto fan_in = shape.inputs * shape.side * shape.side;
    const double spread = &shape == &shapes_.back() ? 0 : std::sqrt(1 / static_cast<double>(fan_in));
    parts.push_back(at::randn({shape.outputs * fan_in}, generator) * spread);
    parts.push_back(at::zeros({shape.outputs}));
  }
  return at::cat(parts);
}

Network::Layers Network::unpack(const at::Tensor& weights, at::ScalarType type) const {
  std::vector<std::int64_t> sizes;
  for (const auto& shape : shapes_)
    sizes.insert(sizes.end(), {shape.outputs * shape.inputs * shape.side * shape.side, shape.outputs});
  auto layers = weights.to(type).split_with_sizes(sizes);
  for (std::size_t layer = 0; layer < shapes_.size(); ++layer) {
    const auto& shape = shapes_[layer];
    layers[2 * layer] = layers[2 * layer]
                            .view({shape.outputs, shape.side, shape.side, shape.inputs})
                            .permute({0, 3, 1, 2});  // channels last
  }
  return layers;
}

at::Tensor Network::apply(const Layers& layers, std::size_t layer, const at::Tensor& input, int stride) const {
  return at::conv2d(input, layers[2 * layer], layers[2 * layer + 1], stride, (shapes_[layer].side - 1) / 2);
}

at::Tensor Network::trunk(const Layers& layers, const at::Tensor& input) const {
  const auto residual = [&](std::size_t layer, const at::Tensor& features) {
    return features + apply(layers, layer, features.relu());
  };
  if (architecture_ == Architecture::res_unet) {
    const auto fine = residual(1, apply(layers, 0, input));
    const auto middle = residual(3, apply(layers, 2, fine.relu(), 2));
    const auto coarse = residual(5, apply(layers, 4, middle.relu(), 2));
    return residual(8, add_coarse(fine, residual(7, add_coarse(middle, apply(layers, 6, coarse.relu())))));
  }
  // Heckel and Hand's decoder has only 1×1 convolutions and bilinear doubling. Ours is shown the measurement at each
  // scale, without which it could not give the finest detail.
  const auto half = at::avg_pool2d(input.to(at::kFloat), 2);
  const auto coarse = apply(layers, 0, at::avg_pool2d(half, 2).to(input.scalar_type())).relu();
  const auto middle = (apply(layers, 1, half.to(input.scalar_type())) + doubled(apply(layers, 2, coarse))).relu();
  return apply(layers, 3, input) + doubled(apply(layers, 4, middle));
}

at::Tensor Network::head(const Layers& layers, const at::Tensor& features) const {
  return apply(layers, shapes_.size() - 1, features + apply(layers, shapes_.size() - 2, features.relu()).relu());
}

}  // namespace spi
