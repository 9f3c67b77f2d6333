#pragma once

#include <algorithm>
#include <cmath>

#include "nn/tensor.hpp"

namespace spi {

/// Adam on one tensor.
struct Adam {
  explicit Adam(const at::Tensor& start)
      : value(start.clone().requires_grad_()),

        mean(at::zeros_like(start)),
        square(at::zeros_like(start)) {}

  /// `steer` may change the step's direction, given the momentum.
  void step(double rate,
            const std::function<void(const at::Tensor& momentum, const at::Tensor& direction)>& steer = {}) {
    const at::NoGradGuard untracked;
    if (!value.grad().defined()) return;
    constexpr double first_memory = 0.9;
    constexpr double second_memory = 0.99;
    ++steps;
    mean.lerp_(value.grad(), 1 - first_memory);
    square.lerp_(value.grad().square(), 1 - second_memory);
    const double unbiased = std::sqrt(1 - std::pow(second_memory, steps)) / (1 - std::pow(first_memory, steps));
    const auto direction = (mean / square.sqrt().add_(1e-8)).mul_(unbiased);
    if (steer) steer(mean.lerp(value.grad(), 1 - first_memory), direction);
    value.add_(direction, -rate);

    value.mutable_grad().reset();
  }

  at::Tensor value;

  at::Tensor mean;
  at::Tensor square;
  int steps = 0;
};

}  // namespace spi
