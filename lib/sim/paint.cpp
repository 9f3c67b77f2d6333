#include "sim/paint.hpp"

#include <cmath>

#include "numeric/statistics.hpp"
#include "sim/scramble.hpp"

namespace spi {

double drawn(std::uint32_t seed, std::uint32_t index, double low, double high) {
  constexpr std::uint32_t steps = 1 << 16;
  return std::lerp(low, high, static_cast<double>(scramble(scramble(seed) + index) % steps) / steps);
}

// In the green, steps are 6 to 18 nm wide, and a dye's band has a standard deviation of 10 to 22 nm.
Paint::Paint(const Shape& outline, std::uint32_t seed) : shape_(outline), step_share_(drawn(seed, 0, 0.011, 0.033)) {
  if (outline.peak == 0 && outline.step == 0) return;
  std::uint32_t index = 0;
  for (auto& dye : dyes_) {
    // Dyes absorb short of the step.
    dye = {drawn(seed, index + 1, 0, 0.4), outline.step_nm * drawn(seed, index + 2, 0.7, 1.03),
           drawn(seed, index + 3, 0.018, 0.04)};
    index += 3;
  }
}

Paint Paint::random(std::uint32_t seed, double first_nm, double last_nm) {
  constexpr std::uint32_t first_index = 100;  // past those of the constructor
  auto draw = [seed, index = first_index](double low, double high) mutable { return drawn(seed, index++, low, high); };
  const double peak_nm = draw(first_nm, std::lerp(first_nm, last_nm, 0.6));
  const Shape shape{draw(0.04, 0.25),           draw(0, 0.4), peak_nm,
                    peak_nm * draw(0.06, 0.16), draw(0, 0.6), draw(peak_nm, last_nm)};
  return {shape, seed};
}

double Paint::at(double nm) const {
  double absorbance = 0;
  for (const auto& dye : dyes_) absorbance += dye.depth * std::exp(-square((nm / dye.nm - 1) / dye.width_share) / 2);
  return std::exp(-absorbance) *
         (shape_.floor + shape_.peak * std::exp(-square((nm - shape_.peak_nm) / shape_.peak_width)) +
          shape_.step / (1 + std::exp((1 - nm / shape_.step_nm) / step_share_)));
}

}  // namespace spi
