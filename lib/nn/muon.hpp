#pragma once

#include <map>
#include <vector>

#include "nn/layers.hpp"

namespace spi {

/// Jordan et al.'s Muon: an inner layer's kernel moves along its momentum with all singular values made alike. It
/// learns more than Adam does from the few thousand steps that a CPU has time for.
class Muon {
 public:
  explicit Muon(const Layers& layers) {
    for (const auto& [name, offset] : layers.offsets()) {
      const auto& weight = layers.weights.at(name);
      const bool at_an_end = name.ends_with("er.in.kernel") || name.ends_with("er.out.kernel") ||
                             name.starts_with("mtrds.in.") || name.starts_with("mtrds.out.");
      if (weight.dim() == 4 && !at_an_end)
        offsets_[{weight.size(0), weight.numel() / weight.size(0)}].push_back(offset);
    }
  }

  /// Replaces those kernels' parts of Adam's `direction`. Both are vectors of all weights.
  void steer(const at::Tensor& momentum, const at::Tensor& direction, at::ScalarType type) const {
    for (const auto& [shape, offsets] : offsets_) {
      const auto [rows, columns] = shape;
      std::vector<at::Tensor> parts;
      for (const auto offset : offsets) parts.push_back(momentum.narrow(0, offset, rows * columns));
      const auto kernels = at::stack(parts).view({-1, rows, columns});
      const auto even =
          rows > columns ? orthogonal(kernels.transpose(1, 2), type).transpose(1, 2) : orthogonal(kernels, type);
      const auto steps = (even * (0.3 * std::sqrt(std::max(rows, columns)))).flatten(1);  // about as long as Adam's
      for (std::int64_t index = 0; index < std::ssize(offsets); ++index)
        direction.narrow(0, offsets[index], rows * columns).copy_(steps[index]);
    }
  }

 private:
  /// Newton-Schulz iterations on a batch of wide matrices.
  static at::Tensor orthogonal(const at::Tensor& matrices, at::ScalarType type) {
    auto result = (matrices / (matrices.square().sum({1, 2}, true).sqrt() + 1e-12)).to(type);
    for (int round = 0; round < 5; ++round) {
      const auto gram = result.bmm(result.transpose(1, 2));
      result = at::baddbmm(result, at::baddbmm(gram, gram, gram, -4.775, 2.0315), result, 3.4445);
    }
    return result;
  }

  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> offsets_;  // by a kernel's shape
};

}  // namespace spi
