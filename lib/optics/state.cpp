#include "optics/state.hpp"

#include "base/text.hpp"
#include "optics/modulator.hpp"

namespace spi {

Eigen::Vector4d parse_state(std::string_view text) {
  auto word = lower(trim(text));
  if (word == "unpolarized") return {1, 0, 0, 0};
  if (word == "right" || word == "left") return {1, 0, 0, word == "right" ? 1.0 : -1.0};
  for (const std::string_view unit : {"deg", "°"}) {
    if (word.ends_with(unit)) word.resize(word.size() - unit.size());
  }
  const auto numbers = parse_numbers(word).value_or(std::vector<double>());
  if (numbers.size() == 1 && std::abs(numbers[0]) <= 360) return 2 * Polarizer{numbers[0]}.row();
  if (numbers.size() == 4 && numbers[0] > 0) {
    Eigen::Vector4d state = Eigen::Vector4d(numbers.data()) / numbers[0];
    if (state.allFinite() && state.tail(3).norm() < 1.001) return state;
  }
  throw Error(Fault::settings, '"', text,
              "\" is no state of polarization. Give a polarizer's angle in degrees, right, left, unpolarized, or "
              "S0,S1,S2,S3 with a degree of at most 1.");
}

}  // namespace spi
