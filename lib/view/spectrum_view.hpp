#pragma once

#include <memory>

#include "cube/frame.hpp"
#include "view/panel.hpp"

namespace spi {

/// The scene with a probe's regions on it, beside their curves.
class SpectrumView {
 public:
  SpectrumView(const Format& cube, const ViewOptions& options);
  ~SpectrumView();

  Format picture_format(Pixels pixels) const;
  void draw(const Frame& cube, Frame& picture);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace spi
