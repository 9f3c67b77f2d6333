#pragma once

#include <memory>

#include "view/canvas.hpp"
#include "view/layout.hpp"

namespace spi {

struct Range {
  float low;
  float high;

  bool operator==(const Range&) const = default;
};

/// AoLP is at full brightness from this share of the DoLP scale.
inline constexpr float full_strength_share = 0.25F;

/// All of a picture that is not the scene: titles, colour bars and notes. It is drawn only when these change.
class Legend : public Canvas {
 public:
  Legend(const Sheet& sheet, const PictureLayout& layout, const std::vector<Range>& ranges,
         const std::vector<std::string>& notes, double max_degree);
};

}  // namespace spi
