#pragma once

#include <arv.h>

#include <memory>

#include "sensor/camera/camera.hpp"
#include "sensor/pixel_format.hpp"

namespace spi {

struct UnrefObject {
  void operator()(gpointer object) const { g_object_unref(object); }
};

using Camera = std::unique_ptr<ArvCamera, UnrefObject>;

/// Stands in for a `GError**`, and throws at the end of the call if that failed.
class OrThrow {
 public:
  explicit OrThrow(std::string doing) : doing_(std::move(doing)) {}
  OrThrow(const OrThrow&) = delete;
  OrThrow& operator=(const OrThrow&) = delete;

  ~OrThrow() noexcept(false) {  // NOLINT(bugprone-exception-escape): it lives only within one C call's statement
    if (!error_) return;
    const std::string cause = error_->message;
    g_error_free(error_);
    if (std::uncaught_exceptions() == 0)
      throw Error(Fault::settings, "The camera failed at ", doing_, ": ", cause, ".");
  }

  operator GError**() { return &error_; }  // NOLINT(google-explicit-constructor)

 private:
  std::string doing_;
  GError* error_ = nullptr;
};

/// "auto" takes the only camera; a wrong name lists those found.
Camera find_camera(const std::string& name, const std::string& interfaces);

struct CameraSetup {
  Format format;
  PixelFormat pixel_format;
  bool triggered;
};

/// Sets the camera to give its raw mosaic, applies the options, and reads back what it will deliver.
CameraSetup set_up(ArvCamera* camera, const CameraOptions& options, Rate rate, const Instrument& instrument);

std::unique_ptr<FrameSource> stream_from(Camera camera, CameraSetup setup, CameraHooks hooks);

}  // namespace spi
