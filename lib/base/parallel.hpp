#pragma once

#include <functional>

namespace spi {

/// Runs `work(begin, end)` over [0, count) on all cores, in pieces of `grain`. The pieces do not depend on the number
/// of threads, so neither do results. The first exception is rethrown here.
void parallel_for(int count, int grain, const std::function<void(int begin, int end)>& work);

/// Runs `work(index)` for each index in [0, count) on all cores.
void parallel_each(int count, const std::function<void(int index)>& work);

/// How many pieces of `size` cover `count`.
template <class Integer>
constexpr Integer pieces(Integer count, Integer size) {
  return (count + size - 1) / size;
}

}  // namespace spi
