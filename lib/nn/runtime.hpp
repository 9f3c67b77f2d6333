#pragma once

#include <omp.h>
#include <cstdlib>

#include "base/error.hpp"
#include "nn/device.hpp"
#include "nn/tensor.hpp"

namespace spi {

inline at::Device device_for(Device wanted) {
  const bool present = at::hasCUDA();
  if (wanted == Device::cuda && !present)
    throw Error(
        Fault::settings,
        "device=cuda, but this LibTorch finds no CUDA device. Set device=auto, or build against a LibTorch with CUDA.");
  return wanted != Device::cpu && present ? at::kCUDA : at::kCPU;
}

/// bfloat16 only where the processor has it: emulated, it is far slower than float32.
inline at::ScalarType type_for([[maybe_unused]] Precision precision, [[maybe_unused]] at::Device device) {
#if defined(__x86_64__)
  const bool narrowed =
      std::getenv("ONEDNN_MAX_CPU_ISA") != nullptr;  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  if (precision == Precision::automatic && device.is_cpu() && at::hasMKLDNN() && !narrowed &&
      __builtin_cpu_supports("avx512bf16"))
    return at::kBFloat16;
#endif
  return at::kFloat;
}

/// Gives LibTorch as many threads as OpenMP has on the calling thread. It must come before that thread's first tensor
/// operation, which would lower OpenMP's count to LibTorch's own: the physical cores, or on Debian one.
inline void start_torch_threads() {
  thread_local int started_with = 0;
  const int threads = omp_get_max_threads();
  // Asking starts them, and MKL keeps a count of its own that only setting reaches.
  if (at::get_num_threads() != threads || started_with != threads) at::set_num_threads(threads);
  started_with = threads;
}

}  // namespace spi
