#pragma once

#include "base/cache.hpp"
#include "common/network_settings.hpp"
#include "scatter/tsmpn/stages.hpp"

namespace spi::gst {

struct ModelSettings {
  std::string model;
  Device device = Device::automatic;
};

/// Loads a model again only when another is asked for.
class ModelCache : public Cache<std::unique_ptr<LoadedModel>, std::string, std::string, Device> {
 public:
  /// `builtin` serves where `settings` name no file.
  LoadedModel& load(const ModelSettings& settings, const std::string& builtin) {
    const auto location = settings.model == "builtin" ? "" : settings.model;
    return *get({location, builtin, settings.device},
                [&] { return std::make_unique<LoadedModel>(location, builtin, settings.device); });
  }
};

}  // namespace spi::gst
