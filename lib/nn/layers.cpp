#include "nn/layers.hpp"

#include "base/error.hpp"

namespace spi {
namespace {

bool is_trained(const std::string& name) { return !name.ends_with(".running"); }

}  // namespace

Layers::Layers(int seed) : random_(at::detail::createCPUGenerator(seed)) {}

Layers::Layers(Tensors given, std::string source)
    : weights(std::move(given)), source_(std::move(source)), random_(at::detail::createCPUGenerator(0)) {}

const at::Tensor& Layers::weight(const std::string& name, at::IntArrayRef shape, double mean, double spread) {
  if (const auto found = bound_.find(name); found != bound_.end() && found->second.sizes() == shape)
    return found->second;
  if (source_.empty() && !weights.contains(name)) weights[name] = at::randn(shape, random_) * spread + mean;
  const auto found = weights.find(name);
  if (found == weights.end() || found->second.sizes() != shape) {
    throw Error(Fault::reading, source_, " is damaged: its weights do not fit its architecture, at ", name,
                ". Copy it again, or train anew.");
  }
  return found->second;
}

at::Tensor Layers::conv(const std::string& name, const at::Tensor& input, const ConvShape& shape) {
  job.check();
  const auto inputs = input.size(1) / shape.groups;
  const double spread = shape.gain / std::sqrt(static_cast<double>(inputs * shape.side * shape.side));
  // Stored channels-last, which is the layout that convolutions are quickest in.
  const auto kernel =
      weight(name + ".kernel", {shape.outputs, shape.side, shape.side, inputs}, 0, spread).permute({0, 3, 1, 2});
  const auto& bias = weight(name + ".bias", {shape.outputs}, 0, 0);
  const auto type = shape.precise ? at::kFloat : type_;
  return at::conv2d(input.to(type).contiguous(at::MemoryFormat::ChannelsLast), kernel.to(type), bias.to(type),
                    shape.stride, shape.dilation * (shape.side - shape.stride) / 2, shape.dilation, shape.groups);
}

at::Tensor Layers::activate(const std::string& name, const at::Tensor& input, bool normalized) {
  if (!normalized) return input.relu();
  const auto channels = input.size(1);
  const auto scale = weight(name + ".scale", {channels}, 1, 0).to(at::kFloat);
  const auto shift = weight(name + ".shift", {channels}, 0, 0).to(at::kFloat);
  const auto& mean = weight(name + ".mean.running", {channels}, 0, 0);
  const auto& variance = weight(name + ".variance.running", {channels}, 1, 0);
  return at::batch_norm(input, scale, shift, mean, variance, training && input.numel() > channels, 0.03, 1e-5, true)
      .relu();
}

at::Tensor Layers::dropout(const at::Tensor& input, double share) {
  if (!training || share == 0) return input;
  return input * at::empty({input.size(0), input.size(1), 1, 1})
                     .bernoulli_(1 - share, random_)
                     .div_(1 - share)
                     .to(input.options());
}

Layers::Values Layers::segment(const Values& inputs, const std::function<Values(const Values&)>& part) {
  if (!checkpointing || !training) return part(inputs);
  // The second run must drop the same channels.
  const auto seed = random_.current_seed() + 1;
  random_.set_current_seed(seed);
  const at::NoGradGuard untracked;
  auto outputs = part(inputs);
  for (auto& output : outputs) output = output.detach().requires_grad_();
  tape_.push_back({inputs, outputs, part, seed});
  return outputs;
}

void Layers::backward(const at::Tensor& loss) {
  const auto next_seed = random_.current_seed();
  const bool shared = !tape_.empty();  // what lies between segments is passed through more than once
  loss.backward({}, shared);
  for (; !tape_.empty(); tape_.pop_back()) {
    const auto& last = tape_.back();
    random_.set_current_seed(last.seed);
    const auto outputs = last.part(last.inputs);
    at::Tensor surrogate_loss = at::zeros({}, loss.options());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      if (last.outputs[index].grad().defined())
        surrogate_loss = surrogate_loss + (outputs[index] * last.outputs[index].grad()).sum(at::kFloat);
    }
    if (surrogate_loss.requires_grad()) surrogate_loss.backward({}, true);
  }
  if (shared) random_.set_current_seed(next_seed);
}

at::Tensor Layers::flatten() const {
  Values parts;
  for (const auto& [name, tensor] : weights) {
    if (is_trained(name)) parts.push_back(tensor.flatten());
  }
  return at::cat(parts);
}

void Layers::bind(const at::Tensor& flat, at::ScalarType type) {
  std::vector<std::int64_t> sizes;
  for (const auto& [name, tensor] : weights) {
    if (is_trained(name)) sizes.push_back(tensor.numel());
  }
  type_ = type;
  const auto kept = flat.detach().split_with_sizes(sizes);
  const auto computed = flat.to(type).split_with_sizes(sizes);
  std::size_t index = 0;
  for (auto& [name, tensor] : weights) {
    if (!is_trained(name)) continue;
    tensor = kept[index].view(tensor.sizes());
    bound_[name] = computed[index++].view(tensor.sizes());
  }
}

std::map<std::string, std::int64_t> Layers::offsets() const {
  std::map<std::string, std::int64_t> starts;
  std::int64_t next = 0;
  for (const auto& [name, tensor] : weights) {
    if (is_trained(name)) starts[name] = std::exchange(next, next + tensor.numel());
  }
  return starts;
}

void Layers::move_to(at::Device device) {
  for (auto& [name, tensor] : weights) tensor = tensor.to(device);
}

at::Tensor padded_to(const at::Tensor& planes, std::int64_t granule) {
  const auto below = (granule - planes.size(2) % granule) % granule;
  const auto right = (granule - planes.size(3) % granule) % granule;
  return below + right == 0 ? planes : at::replication_pad2d(planes, {0, right, 0, below});
}

}  // namespace spi
