#include "scatter/tsmpn/networks.hpp"

#include "base/error.hpp"

namespace spi {
namespace {

using Values = Layers::Values;

at::Tensor res2net(Layers& layers, const std::string& name, const at::Tensor& input) {
  const auto width = input.size(1);
  auto parts = layers.conv(name + ".in", input, {width, 1}).relu().chunk(4, 1);
  for (std::size_t part = 1; part < parts.size(); ++part) {
    parts[part] =
        layers.conv(cat(name, ".scale", part), part == 1 ? parts[part] : parts[part] + parts[part - 1], {width / 4})
            .relu();
  }
  return input + layers.conv(name + ".out", at::cat(parts, 1), {.outputs = width, .side = 1, .gain = 0.5});
}

/// Takes and returns the estimate, and the ConvLSTM's hidden and cell states. Iterations share their weights.
Values iterate(Layers& layers, const MtrdsShape& shape, const Values& state, const at::Tensor& input) {
  const auto& estimate = state[0];
  auto features = layers
                      .conv("mtrds.in", at::cat({input, estimate}, 1),
                            {.outputs = shape.width, .side = shape.fold + 2, .stride = shape.fold, .gain = 1.4})
                      .relu();
  const bool first = state.size() == 1;
  const auto gates =
      layers.conv("mtrds.lstm", at::cat({features, first ? at::zeros_like(features) : state[1]}, 1), {4L * shape.width})
          .chunk(4, 1);
  auto cell = gates[0].sigmoid() * gates[1].tanh();
  if (!first) cell = cell + gates[2].sigmoid() * state[2];
  const auto hidden = gates[3].sigmoid() * cell.tanh();
  features = features + hidden;
  for (int block = 0; block < shape.blocks; ++block) features = res2net(layers, cat("mtrds.block", block), features);
  const auto change =
      layers.conv("mtrds.out", features, {.outputs = estimate.size(1) * shape.fold * shape.fold, .gain = 0.02});
  return {estimate + at::pixel_shuffle(change, shape.fold).to(at::kFloat), hidden, cell};
}

/// A convolution with its batch normalization and ReLU.
at::Tensor unit(Layers& layers, const std::string& name, const at::Tensor& input, const ConvShape& shape) {
  return layers.activate(name, layers.conv(name, input, shape), true);
}

/// The pipes are the groups of grouped convolutions, so they share no weight and still run as one.
at::Tensor residual_block(Layers& layers, const std::string& name, const at::Tensor& input, std::int64_t width,
                          const MpdmpShape& shape) {
  const auto skip = input.size(1) == width
                        ? input
                        : layers.conv(name + ".skip", input, {.outputs = width, .side = 1, .groups = shape.pipes});
  const auto inner =
      layers.dropout(unit(layers, name + ".first", input, {.outputs = width, .groups = shape.pipes}), shape.dropout);
  return skip + layers.conv(name + ".second", inner, {.outputs = width, .groups = shape.pipes, .gain = 0.3});
}

at::Tensor aspp(Layers& layers, const at::Tensor& input, int pipes) {
  const auto width = input.size(1);
  // Summing the branches' projections is the same as projecting them together, and keeps the pipes apart.
  const auto fused = [&](const std::string& name, const at::Tensor& branch) {
    return layers.conv(name + ".fuse", branch, {.outputs = width, .side = 1, .groups = pipes, .gain = 0.3});
  };
  auto sum =
      input +
      fused("aspp.pool",
            layers.conv("aspp.pool", input.mean({2, 3}, true), {.outputs = width, .side = 1, .groups = pipes}).relu());
  for (const int dilation : {1, 2, 4}) {
    const auto name = cat("aspp.rate", dilation);
    sum = sum + fused(name, layers.conv(name, input, {.outputs = width, .dilation = dilation, .groups = pipes}).relu());
  }
  return sum;
}

/// The calibrator brings the skip and the deeper features to one size and width, and then they are fused.
at::Tensor decode(Layers& layers, const std::string& name, const at::Tensor& deeper, const at::Tensor& skip,
                  std::int64_t width) {
  const auto calibrated = layers.conv(name + ".deeper", deeper, {width, 1});
  const auto fused = layers.activate(
      name + ".fused", resized(calibrated, skip.size(2), skip.size(3)) + layers.conv(name + ".skip", skip, {width, 1}),
      true);
  return fused + layers.conv(name + ".mix", unit(layers, name + ".spread", fused, {width}), {width, 1});
}

}  // namespace

at::Tensor mtrds(Layers& layers, const MtrdsShape& shape, const at::Tensor& input, int changed) {
  const auto whole = padded_to(input, shape.fold);
  Values state{whole.narrow(1, 0, changed)};
  for (int iteration = 0; iteration < shape.iterations; ++iteration) {
    state = layers.segment(
        state, [&layers, shape, whole](const Values& before) { return iterate(layers, shape, before, whole); });
  }
  return state[0].narrow(2, 0, input.size(2)).narrow(3, 0, input.size(3));
}

at::Tensor mpdmp(Layers& layers, const MpdmpShape& shape, const at::Tensor& views) {
  const auto levels = shape.depths.size();
  const auto through = [&](const at::Tensor& input, const std::function<at::Tensor(const at::Tensor&)>& part) {
    return layers.segment({input}, [part](const Values& inputs) { return Values{part(inputs[0])}; })[0];
  };
  auto features = layers.conv("encoder.in", padded_to(views, shape.fold),
                              {.outputs = std::int64_t{shape.pipes} * shape.widths[0],
                               .side = shape.fold + 2,
                               .stride = shape.fold,
                               .groups = shape.pipes});
  Values skips;
  for (std::size_t level = 0; level < levels; ++level) {
    for (int block = 0; block < shape.depths[level]; ++block) {
      features = through(features, [&layers, shape, level, block](const at::Tensor& input) {
        return residual_block(layers, cat("encoder.", level, ".", block), input,
                              std::int64_t{shape.pipes} * shape.widths[level], shape);
      });
    }
    skips.push_back(features);
    features = at::max_pool2d(features, 2, 2, 0, 1, true);
  }
  if (shape.aspp) features = aspp(layers, features, shape.pipes);
  for (auto level = levels; level-- > 0;) {
    features = layers.segment({features, skips[level]},
                              [&layers, level, width = shape.decoder_widths[level]](const Values& inputs) {
                                return Values{decode(layers, cat("decoder.", level), inputs[0], inputs[1], width)};
                              })[0];
  }
  // The rounding of bfloat16 would show as a pattern in flat parts.
  const int factor = shape.fold * shape.zoom;
  const auto picture =
      at::pixel_shuffle(layers.conv("decoder.out", features,
                                    {.outputs = std::int64_t{factor} * factor, .gain = 0.1, .precise = true}),
                        factor)
          .sigmoid();
  // A little beyond black and white, so that they can be reached.
  return picture.narrow(2, 0, views.size(2) * shape.zoom).narrow(3, 0, views.size(3) * shape.zoom) * 1.04 - 0.02;
}

at::Tensor views_of(const at::Tensor& stokes) {
  const auto s = stokes.split(1, 1);
  const auto degree = (s[1].square() + s[2].square() + 1e-8).sqrt() / s[0].clamp_min(0.01);
  return at::cat({(s[0] + s[1]) / 2, (s[0] + s[2]) / 2, (s[0] - s[1]) / 2, degree.clamp_max(1)}, 1);
}

}  // namespace spi
