#include "io/error_file.hpp"

#include <mutex>

#include "io/metadata.hpp"
#include "io/npy.hpp"

namespace spi {
namespace {

class FiledErrorBars : public ErrorBars {
 public:
  FiledErrorBars(const Format& format, CubeFile file)
      : ErrorBars(format.bands, format.height, format.width), file_(std::move(file)) {}

  void read(int plane, std::ptrdiff_t first, int count, float* out) const override {
    std::call_once(loaded_, [&] {
      planes_.reshape(file_.format.bands, height, width);
      file_.read(planes_);
    });
    std::copy_n(planes_.plane(plane) + first, count, out);
  }

 private:
  CubeFile file_;
  mutable std::once_flag loaded_;
  mutable Cube planes_;
};

}  // namespace

Path error_file_of(Path cube) { return cube += ".errors"; }

void write_error_file(NewFile& file, const ErrorBars& errors) {
  Format shape;
  shape.bands = errors.bands + ErrorBars::averaging_planes;
  shape.height = errors.height;
  shape.width = errors.width;
  const StoredErrorBars stored(&errors);
  write_npy(file, frame_of(shape, stored.planes));
}

SharedErrorBars open_error_file(const Path& cube, const Format& format) {
  const auto path = error_file_of(cube);
  if (std::error_code ignored; !exists(path, ignored)) return nullptr;
  auto file = open_npy(path, BandAxis::first, 0);
  if (file.format.bands != format.bands + ErrorBars::averaging_planes || file.format.height != format.height ||
      file.format.width != format.width) {
    throw Error(Fault::reading, path.string(),
                " does not have the size of its cube, so it holds another's error bars. ",
                "Restore it, or delete it to read the cube without them.");
  }
  return std::make_shared<FiledErrorBars>(format, std::move(file));
}

}  // namespace spi
