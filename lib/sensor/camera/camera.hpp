#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "instrument/instrument.hpp"
#include "io/playlist.hpp"

namespace spi {

struct CameraOptions {
  std::string camera_name;
  std::string interfaces;
  std::string pixel_format;
  int width = 0;  // 0 keeps the camera's
  int height = 0;
  int offset_x = 0;
  int offset_y = 0;
  double exposure = -1;  // µs; negative keeps the camera's
  double gain = -1;      // dB
  std::string features;
};

struct Losses {
  std::int64_t dropped = 0;
  std::int64_t incomplete = 0;
};

/// What a camera asks of, and tells, whoever runs it.
struct CameraHooks {
  std::function<std::optional<std::int64_t>()> clock;
  std::function<void(const Losses&)> on_loss;
  std::function<void(const std::string&)> on_warning;
};

/// The value of GST_SPI_CAMERA_INTERFACES, or else "gige,usb".
inline std::string default_interfaces() {
  const char* named = std::getenv("GST_SPI_CAMERA_INTERFACES");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  return named ? named : "gige,usb";
}

/// Opens a GenICam camera, looking only on the interfaces named. `rate` is set on it unless it is 0.
std::unique_ptr<FrameSource> open_camera(const CameraOptions& options, Rate rate, const Instrument& instrument,
                                         CameraHooks hooks);

}  // namespace spi
