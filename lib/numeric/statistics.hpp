#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace spi {

/// The value below which `fraction` of the finite values lie; 0 if there are none.
template <class Number>
Number quantile(std::vector<Number> values, double fraction) {
  std::erase_if(values, [](Number value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// The same from about `samples` values, spread evenly.
inline float sampled_quantile(const float* values, std::ptrdiff_t count, double fraction,
                              std::ptrdiff_t samples = 20011) {
  std::vector<float> sample;
  for (std::ptrdiff_t at = 0; at < count; at += (count / samples) | 1) sample.push_back(values[at]);
  return quantile(std::move(sample), fraction);
}

template <class Number>
constexpr Number square(Number value) {
  return value * value;
}

}  // namespace spi
