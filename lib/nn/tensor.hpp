#pragma once

// LibTorch's tensors, without torch/torch.h, which is slow to compile.

// First, or Clang 14 meets a vector of this type in LibTorch 1.13 while it is incomplete.
#include <ATen/core/ivalue.h>
// The rest.
#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
