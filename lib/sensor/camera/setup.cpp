#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "sensor/camera/aravis.hpp"

namespace spi {
namespace {

bool has(ArvCamera* camera, const char* feature) {
  return arv_camera_is_feature_available(camera, feature, nullptr) != FALSE;
}
bool is_on(ArvCamera* camera, const char* feature) {
  return has(camera, feature) && arv_camera_get_boolean(camera, feature, nullptr) != FALSE;
}

std::string current_format(ArvCamera* camera) {
  const char* name = arv_camera_get_pixel_format_as_string(camera, OrThrow("reading its pixel format"));
  return name ? name : "";
}

void choose_pixel_format(ArvCamera* camera, const std::string& asked) {
  guint count = 0;
  const std::unique_ptr<const char*, void (*)(gpointer)> list(
      arv_camera_dup_available_pixel_formats_as_strings(camera, &count, OrThrow("listing its pixel formats")), g_free);
  std::vector<std::string> raw(list.get(), list.get() + count);
  const auto offered = join(raw, ", ");
  std::erase_if(raw, [&](const std::string& name) {
    return !PixelFormat::named(name) || (!asked.empty() && lower(name) != lower(asked));
  });
  if (raw.empty())
    throw Error(Fault::settings, "The camera has no ", asked.empty() ? "raw pixel format" : "pixel-format " + asked,
                ". It offers ", offered, ".");
  // A colour camera computes its Mono formats, so Bayer ones come first. Then the present one, then the quickest.
  const auto current = current_format(camera);
  const auto best = std::ranges::max(raw, {}, [&](const std::string& name) {
    const auto format = PixelFormat::require(name);
    return std::tuple(format.polarized, !format.bayer.empty(), name == current, -format.bits, format.bayer == "rggb");
  });
  arv_camera_set_pixel_format_from_string(camera, best.c_str(), OrThrow("pixel-format=" + best));
}

/// Whatever bends the counts or mixes neighbours gives false polarization.
void make_linear(ArvCamera* camera) {
  // Cameras lock or hide some of these in some modes. What is still on afterward is caught by `check_linear`.
  if (has(camera, "Gamma")) arv_camera_set_float(camera, "Gamma", 1, nullptr);
  for (const char* feature :
       {"GammaEnable", "GammaEnabled", "LUTEnable", "SharpeningEnable", "IspEnable", "BalanceWhiteEnable"}) {
    if (is_on(camera, feature)) arv_camera_set_boolean(camera, feature, FALSE, nullptr);
  }
  for (const char* feature : {"BinningHorizontal", "BinningVertical", "DecimationHorizontal", "DecimationVertical"}) {
    if (has(camera, feature)) arv_camera_set_integer(camera, feature, 1, nullptr);
  }
}

void check_linear(ArvCamera* camera, Format& format) {
  for (const char* feature : {"BinningHorizontal", "BinningVertical"}) {
    if (has(camera, feature) && arv_camera_get_integer(camera, feature, nullptr) > 1) {
      throw Error(Fault::settings, "The camera's ", feature,
                  " is on, which adds up pixels behind different filters. Take it out of features=.");
    }
  }
  const bool switchable = has(camera, "GammaEnable") || has(camera, "GammaEnabled");
  const bool gamma = has(camera, "Gamma") && std::abs(arv_camera_get_float(camera, "Gamma", nullptr) - 1) > 0.01 &&
                     (!switchable || is_on(camera, "GammaEnable") || is_on(camera, "GammaEnabled"));
  format.set_note("not linear: the camera applies gamma or a look-up table", gamma || is_on(camera, "LUTEnable"));
}

void set_region(ArvCamera* camera, const CameraOptions& options) {
  int width = 0;
  int height = 0;
  arv_camera_get_region(camera, nullptr, nullptr, &width, &height, OrThrow("reading its region"));
  int sensor_width = 0;
  int sensor_height = 0;
  arv_camera_get_sensor_size(camera, &sensor_width, &sensor_height, nullptr);
  const auto side = [](int asked, int present, int room, int step) {
    return asked > 0 ? asked : room > 0 && present > room ? room / step * step : present;
  };
  width = side(options.width, width, sensor_width - options.offset_x,
               std::max(1, arv_camera_get_width_increment(camera, nullptr)));
  height = side(options.height, height, sensor_height - options.offset_y,
                std::max(1, arv_camera_get_height_increment(camera, nullptr)));
  const auto region =
      cat("width=", width, " height=", height, " offset-x=", options.offset_x, " offset-y=", options.offset_y);
  if (sensor_width > 0 && (options.offset_x + width > sensor_width || options.offset_y + height > sensor_height)) {
    throw Error(Fault::settings, region, " does not fit the camera's ", sensor_width, "x", sensor_height, " sensor.");
  }
  arv_camera_set_region(camera, options.offset_x, options.offset_y, width, height, OrThrow(region));
}

void set_exposure(ArvCamera* camera, const CameraOptions& options, Rate rate) {
  const auto set_rate = [&] {
    if (rate.frames > 0) arv_camera_set_frame_rate(camera, 1.0 * rate.frames / rate.seconds, OrThrow("framerate="));
  };
  // Each limits the other, and Aravis quietly holds the rate to what the present exposure allows.
  set_rate();
  if (options.exposure >= 0) {
    if (arv_camera_is_exposure_auto_available(camera, nullptr))
      arv_camera_set_exposure_time_auto(camera, ARV_AUTO_OFF, nullptr);
    arv_camera_set_exposure_time(camera, options.exposure, OrThrow("exposure="));
    set_rate();
  }
  if (options.gain >= 0) {
    if (arv_camera_is_gain_auto_available(camera, nullptr)) arv_camera_set_gain_auto(camera, ARV_AUTO_OFF, nullptr);
    arv_camera_set_gain(camera, options.gain, OrThrow("gain="));
  }
}

/// GenICam flips the sensor's picture first, and takes the region from that.
MosaicPattern pattern_of(ArvCamera* camera, MosaicPattern sensor, int x, int y) {
  const bool flip_x = is_on(camera, "ReverseX");
  const bool flip_y = is_on(camera, "ReverseY");
  int width = 0;
  int height = 0;
  if (flip_x || flip_y) arv_camera_get_sensor_size(camera, &width, &height, OrThrow("reading its sensor's size"));
  return sensor.seen_from(flip_x ? width - 1 - x : x, flip_y ? height - 1 - y : y, flip_x, flip_y);
}

bool is_triggered(ArvCamera* camera) {
  const char* mode = has(camera, "TriggerMode") ? arv_camera_get_string(camera, "TriggerMode", nullptr) : nullptr;
  return mode && std::string_view(mode) == "On";
}

}  // namespace

CameraSetup set_up(ArvCamera* camera, const CameraOptions& options, Rate rate, const Instrument& instrument) {
  make_linear(camera);
  choose_pixel_format(camera, options.pixel_format);
  set_region(camera, options);
  set_exposure(camera, options, rate);
  if (arv_camera_is_gv_device(camera)) arv_camera_gv_auto_packet_size(camera, nullptr);
  arv_camera_set_acquisition_mode(camera, ARV_ACQUISITION_MODE_CONTINUOUS, nullptr);
  if (!options.features.empty())
    arv_device_set_features_from_string(arv_camera_get_device(camera), options.features.c_str(),
                                        OrThrow("features=" + options.features));

  CameraSetup setup{{}, PixelFormat::require(current_format(camera)), is_triggered(camera)};
  auto& format = setup.format;
  setup.pixel_format.describe(format);
  check_linear(camera, format);
  int x = 0;
  int y = 0;
  arv_camera_get_region(camera, &x, &y, &format.width, &format.height, OrThrow("reading its region"));
  if (const double fps = setup.triggered ? 0 : arv_camera_get_frame_rate(camera, nullptr); fps > 0 && fps < 1e6) {
    const int thousandths = static_cast<int>(std::lround(1000 * fps));
    format.rate = {thousandths / std::gcd(thousandths, 1000), 1000 / std::gcd(thousandths, 1000)};
  }
  if (!instrument.lenslets) {
    // Cameras rename a Bayer format after a flip as if its cells were single pixels, so the name's order says nothing.
    const auto pattern = pattern_of(
        camera, instrument.mosaic.value_or(MosaicPattern::parse("", format.color.empty() ? "" : "rggb")), x, y);
    format.pattern = pattern.pattern_text();
    if (pattern.colors) format.color = pattern.color_text();
  }
  return setup;
}

}  // namespace spi
