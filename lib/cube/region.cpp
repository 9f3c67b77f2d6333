#include "cube/region.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace spi {

Box parse_box(std::string_view text, std::string_view property, int width, int height) {
  const auto box = parse_numbers(text).value_or(std::vector<double>());
  const bool whole =
      std::ranges::all_of(box, [](double pixels) { return pixels >= 0 && pixels == std::floor(pixels); });
  if (box.size() != 4 || !whole || box[2] < 1 || box[3] < 1 || box[0] + box[2] > width || box[1] + box[3] > height) {
    throw Error(Fault::settings, property, "=", text, " must be x,y,width,height, in whole pixels within the ", width,
                "x", height, " frame.");
  }
  return {static_cast<int>(box[0]), static_cast<int>(box[1]), static_cast<int>(box[2]), static_cast<int>(box[3])};
}

std::vector<Region> parse_regions(std::string_view text, int width, int height) {
  constexpr std::size_t most_regions = 1024;
  const auto parts = split(text, ";");
  if (parts.empty()) return {{"frame", {0, 0, width, height}}};
  if (parts.size() > most_regions)
    throw Error(Fault::settings, "regions= lists ", parts.size(), ", past the limit of ", most_regions, ".");
  std::vector<Region> regions;
  for (const std::string_view part : parts) {
    const auto equals = part.rfind('=');
    const auto name = equals == std::string_view::npos ? "" : trim(part.substr(0, equals));
    Region region{name.empty() ? cat(regions.size() + 1) : std::string(name),
                  parse_box(part.substr(equals + 1), "regions", width, height)};
    if (std::ranges::count(regions, region.name, &Region::name) > 0)
      throw Error(Fault::settings, "Two regions are named ", region.name, ". Give each a name of its own.");
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace spi
