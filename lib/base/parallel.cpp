#include "base/parallel.hpp"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>

// Only LLVM's OpenMP has it. Its idle threads spin for 200 ms by default, on a core that an encoder needs.
extern "C" [[gnu::weak]] void kmp_set_blocktime(int);  // NOLINT(readability-redundant-declaration): not in GCC's

namespace spi {

ThreadLimit::ThreadLimit(int count) : before_(thread_count()) {
  // Asked on a new thread, since LibTorch may have lowered this one's count.
  static const int all = std::async(std::launch::async, omp_get_max_threads).get();
  omp_set_num_threads(count > 0 ? count : all);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(before_); }

int thread_count() { return omp_get_max_threads(); }

int grain_for(int count, int least) {
  constexpr int pieces_per_thread = 4;
  return std::max({ceil_div(count, pieces_per_thread * thread_count()), least, 1});
}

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
  parallel_each(ceil_div(count, grain), [&](int piece) { work(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace spi
