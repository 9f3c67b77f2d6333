#pragma once

#include "cube/frame.hpp"
#include "view/legend.hpp"

namespace spi {

/// To a number that suits the end of a scale.
float round_up(float value);

/// A scale that is set by the first frame with light and then holds still, so that frames can be compared by eye. It
/// moves only if the light changes so much that the picture would be useless, as when a lens cap comes off.
class HeldScale {
 public:
  float update(const float* values, std::ptrdiff_t count);

 private:
  float scale_ = 0;
};

/// Draws cubes as pictures.
class Visualizer {
 public:
  /// Returns the pictures' format. Scales hold across calls.
  Format configure(const Format& cube, const ViewOptions& options, Pixels pixels);

  void draw(const Frame& cube, Frame& picture);
  void forget_scales();

  const Sheet& sheet() const { return *sheet_; }

 private:
  void blend(CubeView cube);
  void blend(const DeferredCube& cube);
  void blend_errors(const Frame& cube);

  void significance(const std::array<const float*, 4>& stokes, Quantity degree, int y, float* out) const;
  std::vector<Range> ranges();
  void draw_panel_row(std::size_t index, int y, Range range, float* scratch, Color* out) const;

  Format cube_;
  ViewOptions options_;
  std::optional<Sheet> sheet_;
  std::optional<PictureLayout> layout_;
  std::optional<Legend> legend_;
  std::vector<Range> legend_ranges_;
  std::vector<std::string> legend_notes_;
  HeldScale intensity_;
  HeldScale color_scale_;
  Cube blended_;
  Cube errors_;  // of the blended bands; NaN where they were lost
  Cube unbinned_;
  std::vector<const float*> planes_;  // for each blend: in `blended_`, or in the cube itself
};

}  // namespace spi
