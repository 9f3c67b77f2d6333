#pragma once

#include <opencv2/core.hpp>
#include <variant>

#include "io/files.hpp"
#include "view/plot.hpp"

namespace spi {

/// A map of values in gray, with boxes drawn on it in its own pixels.
struct Photo {
  std::string title;
  cv::Mat1f values;
  std::vector<Box> boxes = {};
};

/// A page of plots and maps, by which to judge a design or a fit.
struct Figure {
  std::vector<std::variant<Plot, Photo>> cells;
  std::vector<std::string> notes = {};

  void write(const Path& path, bool overwrite) const;
};

}  // namespace spi
