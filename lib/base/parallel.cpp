#include "base/parallel.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <exception>

// Only LLVM's OpenMP has it. Its idle threads spin for 200 ms by default, on a core that an encoder needs.
extern "C" [[gnu::weak]] void kmp_set_blocktime(int milliseconds);

namespace spi {

// OpenMP, because LibTorch and OpenCV use it too: one pool of threads serves all three.
void parallel_each(int count, const std::function<void(int)>& work) {
  if (kmp_set_blocktime) kmp_set_blocktime(1);
  std::exception_ptr failure;
  std::atomic_bool failed = false;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (int index = 0; index < count; ++index) {
    try {
      if (!failed) work(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    hwy::FlushStream();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(int count, int grain, const std::function<void(int, int)>& work) {
  parallel_each(pieces(count, grain), [&](int piece) { work(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace spi
