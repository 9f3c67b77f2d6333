#include "optics/mosaic_pattern.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace spi {
namespace {

constexpr std::string_view band_letters = "rgb";

std::array<int, 4> parse_angles(std::string_view pattern) {
  auto numbers = parse_numbers(join(split(pattern, "/"), ",")).value_or(std::vector<double>());
  for (auto& angle : numbers) angle -= 180 * std::floor(angle / 180);
  if (!std::ranges::is_permutation(numbers, std::array<double, 4>{0, 45, 90, 135})) {
    throw Error(
        Fault::settings, "pattern \"", pattern,
        "\" must list the angles 0, 45, 90 and 135 of the top-left 2x2 pixels, row by row. Sony's is 90,45,135,0.");
  }
  std::array<int, 4> angles{};
  std::ranges::transform(numbers, angles.begin(), [](double angle) { return static_cast<int>(angle); });
  return angles;
}

}  // namespace

MosaicPattern MosaicPattern::parse(std::string_view pattern, std::string_view color) {
  MosaicPattern mosaic;
  if (!pattern.empty()) mosaic.angles = parse_angles(pattern);
  const auto text = lower(trim(color));
  if (text.empty() || text == "mono") return mosaic;
  for (const std::string_view letters : {"rggb", "grbg", "gbrg", "bggr"}) {
    for (int crop = 0; crop < 4; ++crop) {
      mosaic.cropped = {crop & 1, crop >> 1};
      std::ranges::transform(letters, mosaic.colors.emplace().begin(),
                             [](char letter) { return static_cast<int>(band_letters.find(letter)); });
      if (text == mosaic.color_text() || text == mosaic.color_text() + "+0+0") return mosaic;
    }
  }
  throw Error(Fault::settings, "color \"", color,
              "\" must be mono, rggb, grbg, gbrg or bggr. After an odd crop, add the columns and rows that the first "
              "block lost, as in rggb+1+0.");
}

std::string MosaicPattern::pattern_text() const { return join(angles, ","); }

std::string MosaicPattern::color_text() const {
  if (!colors) return "mono";
  std::string text;
  for (const int band : *colors) text += band_letters[band];
  return cropped == std::array{0, 0} ? text : cat(text, "+", cropped[0], "+", cropped[1]);
}

MosaicPattern MosaicPattern::seen_from(int x, int y, bool flip_x, bool flip_y) const {
  const int step_x = flip_x ? -1 : 1;
  const int step_y = flip_y ? -1 : 1;
  MosaicPattern seen = *this;
  for (int site = 0; site < 4; ++site) {
    const int angle = angle_at(x + step_x * (site & 1), y + step_y * (site >> 1));
    seen.angles[site] = flip_x == flip_y ? angle : (180 - angle) % 180;
    if (colors) (*seen.colors)[site] = band_at(x + 2 * step_x * (site & 1), y + 2 * step_y * (site >> 1));
  }
  if (colors) seen.cropped = {(x + cropped[0] + (flip_x ? 1 : 0)) & 1, (y + cropped[1] + (flip_y ? 1 : 0)) & 1};
  return seen;
}

}  // namespace spi
