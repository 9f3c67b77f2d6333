#include "cube/frame.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spi {

void copy_frame(const Frame& from, Frame& to) {
  const auto& format = from.format;
  const auto& layout = layout_of(format.pixels);
  parallel_for(format.height * format.planes(), 256, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      if (format.media == Media::video)
        std::copy_n(from.row(y), format.width * layout.samples * layout.sample_bytes, to.row(y));
      if (format.media != Media::video) std::copy_n(from.cube().row(0, y), format.width, to.cube().row(0, y));
    }
  });
}

}  // namespace spi
