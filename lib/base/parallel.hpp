#pragma once

#include <functional>

namespace spi {

/// How many threads the calling thread's loops use.
int thread_count();

/// Sets that number for as long as this lives. 0 means OMP_NUM_THREADS, or else all cores.
class ThreadLimit {
 public:
  explicit ThreadLimit(int count);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int before_;
};

/// Runs `work(begin, end)` over [0, count) on those threads, in pieces of `grain`. The first exception is rethrown
/// here.
void parallel_for(int count, int grain, const std::function<void(int begin, int end)>& work);

/// Runs `work(index)` for each index in [0, count) on those threads.
void parallel_each(int count, const std::function<void(int index)>& work);

/// A grain that gives each thread several pieces, so that they end together, and is at least `least`. It follows the
/// number of threads, so it suits only work whose result does not depend on the pieces.
int grain_for(int count, int least = 1);

/// How many pieces of `size` cover `count`.
template <class Integer>
constexpr Integer ceil_div(Integer count, Integer size) {
  return (count + size - 1) / size;
}

}  // namespace spi
