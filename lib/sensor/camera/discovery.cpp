#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/text.hpp"
#include "sensor/camera/aravis.hpp"

namespace spi {
namespace {

constexpr std::pair<std::string_view, std::string_view> interface_names[] = {
    {"gige", "GigEVision"}, {"usb", "USB3Vision"}, {"fake", "Fake"}};

/// Looking for GigE cameras broadcasts on the network, so every interface that is not asked for is turned off first.
void enable_only(const std::string& interfaces) {
  std::vector<std::string_view> wanted;
  for (const auto& word : split(lower(interfaces), ", +")) {
    const auto* found = std::ranges::find(interface_names, word, &std::pair<std::string_view, std::string_view>::first);
    if (found == std::end(interface_names))
      throw Error(Fault::settings, "interfaces=", interfaces, " names \"", word, "\". Choose from gige, usb and fake.");
    wanted.push_back(found->second);
  }
  if (wanted.empty()) throw Error(Fault::settings, "interfaces= names nothing. Choose from gige, usb and fake.");
  for (unsigned index = 0; index < arv_get_n_interfaces(); ++index) {
    const char* id = arv_get_interface_id(index);
    if (std::ranges::count(wanted, id) > 0) {
      arv_enable_interface(id);
    } else {
      arv_disable_interface(id);
    }
  }
}

}  // namespace

Camera find_camera(const std::string& name, const std::string& interfaces) {
  static std::mutex mutex;  // Aravis has one list of interfaces for the whole process
  const std::scoped_lock lock(mutex);
  enable_only(interfaces);
  arv_update_device_list();
  std::vector<std::string> found;
  for (unsigned index = 0; index < arv_get_n_devices(); ++index) found.emplace_back(arv_get_device_id(index));
  const auto those_found = found.empty() ? cat("No camera was found on ", interfaces,
                                               ": check its cable, power and permissions, and interfaces=.")
                                         : cat("Found on ", interfaces, ": ", join(found, ", "), ".");

  const bool automatic = lower(name) == "auto";
  if (automatic && found.size() != 1)
    throw Error(Fault::settings, "camera-name=auto needs exactly one camera. ", those_found);
  g_autoptr(GError) error = nullptr;
  Camera camera(arv_camera_new(automatic ? found.front().c_str() : name.c_str(), &error));
  if (!camera)
    throw Error(Fault::settings, "Cannot open camera-name=", name, " (", error ? error->message : "no such camera",
                "). ", those_found);
  return camera;
}

std::unique_ptr<FrameSource> open_camera(const CameraOptions& options, Rate rate, const Instrument& instrument,
                                         CameraHooks hooks) {
  if (!options.pixel_format.empty()) PixelFormat::require(options.pixel_format);
  auto camera = find_camera(options.camera_name, options.interfaces);
  auto setup = set_up(camera.get(), options, rate, instrument);
  const auto fps = [](Rate each) { return 1.0 * each.frames / each.seconds; };
  if (const double got = fps(setup.format.rate); rate.frames > 0 && got > 0 && std::abs(got / fps(rate) - 1) > 0.02) {
    hooks.on_warning(cat("The camera gives ", got, " frames a second, not ", fps(rate),
                         ". A shorter exposure, a smaller region or fewer bits let it go faster."));
  }
  return stream_from(std::move(camera), std::move(setup), std::move(hooks));
}

}  // namespace spi
