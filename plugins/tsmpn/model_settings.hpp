#pragma once

#include "common/network_settings.hpp"
#include "tsmpn/stages.hpp"

namespace spi::gst {

struct ModelSettings {
  std::string model;
  Device device = Device::automatic;
};

/// Loads a model again only when another is asked for.
class ModelCache {
 public:
  /// `builtin` serves where `settings` name no file.
  LoadedModel& load(const ModelSettings& settings, const std::string& builtin) {
    const auto wanted = std::tuple(settings.model == "builtin" ? "" : settings.model, builtin, settings.device);
    if (!model_ || wanted != loaded_) model_.emplace(std::get<0>(wanted), builtin, settings.device);
    loaded_ = wanted;
    return *model_;
  }

  LoadedModel* operator->() { return &*model_; }

 private:
  std::optional<LoadedModel> model_;
  std::tuple<std::string, std::string, Device> loaded_;
};

}  // namespace spi::gst
