#pragma once

#include <functional>

#include "base/job.hpp"
#include "nn/safetensors.hpp"

namespace spi {

struct ConvShape {
  std::int64_t outputs;
  int side = 3;
  int stride = 1;
  int dilation = 1;
  int groups = 1;
  double gain = 1;       // of the initial weights
  bool precise = false;  // in float32, whatever the other layers compute in
};

/// The weights of a network that is written as a plain function. Each layer is known by its name, and is made when a
/// first pass asks for it; so a network's sizes stand in one place.
class Layers {
 public:
  /// With no weights yet.
  explicit Layers(int seed);

  /// With these weights only. Asking for others is an error that names `source`.
  Layers(Tensors weights, std::string source);

  at::Tensor conv(const std::string& name, const at::Tensor& input, const ConvShape& shape);

  /// Batch normalization, if the network has it, and then ReLU.
  at::Tensor activate(const std::string& name, const at::Tensor& input, bool normalized);
  at::Tensor dropout(const at::Tensor& input, double share);

  /// Runs `part`. While `checkpointing`, it keeps none of its intermediate results, and `backward` runs it again.
  using Values = std::vector<at::Tensor>;
  Values segment(const Values& inputs, const std::function<Values(const Values&)>& part);
  void backward(const at::Tensor& loss);

  /// All that a step of training changes, as one vector; and the way back, as views of it in the type to compute in.
  at::Tensor flatten() const;
  void bind(const at::Tensor& flat, at::ScalarType type);

  /// Where in that vector each weight starts.
  std::map<std::string, std::int64_t> offsets() const;
  void move_to(at::Device device);
  at::ScalarType type() const { return type_; }

  Tensors weights;  // names that end in ".running" are statistics, which no gradient moves
  bool training = false;
  bool checkpointing = false;
  Job job;

 private:
  struct Segment {
    Values inputs;
    Values outputs;
    std::function<Values(const Values&)> part;
    std::uint64_t seed;
  };

  const at::Tensor& weight(const std::string& name, at::IntArrayRef shape, double mean, double spread);

  std::string source_;
  at::Generator random_;
  Tensors bound_;
  at::ScalarType type_ = at::kFloat;
  std::vector<Segment> tape_;
};

inline at::Tensor resized(const at::Tensor& planes, std::int64_t height, std::int64_t width) {
  if (planes.size(2) == height && planes.size(3) == width) return planes;
  return at::upsample_bilinear2d(planes, {height, width}, false);
}

/// Repeats the right and bottom edges until the sides are multiples of `granule`.
at::Tensor padded_to(const at::Tensor& planes, std::int64_t granule);

}  // namespace spi
