#include "sensor/camera/camera.hpp"

namespace spi {

std::unique_ptr<FrameSource> open_camera(const CameraOptions& /*options*/, Rate /*rate*/,
                                         const Instrument& /*instrument*/,
                                         CameraHooks /*hooks*/) {  // NOLINT(performance-unnecessary-value-param)
  throw Error(Fault::settings,
              "camera-name= needs Aravis, and this build has none: conda-forge does not package it. Use \"./run "
              "--system\", which installs it from the distribution, or install libaravis-dev and build again.");
}

}  // namespace spi
