#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <stop_token>
#include <string>

#include "nn/device.hpp"

namespace spi {

struct TrainingOptions {
  std::string folder;
  std::string output;
  std::string from = {};
  std::string preset = "default";
  double minutes = 10;
  int steps = 0;  // instead of minutes, if not 0
  int folds = 1;
  int resolution = 0;  // the longer side that the networks see; 0 for the preset's
  int crop = 0;
  int seed = 0;
  Device device = Device::automatic;
  bool overwrite = false;
  bool plain = false;  // no made-up objects

  // Of raw mosaics, as for polardemosaic.
  std::string pattern = {};
  std::string color = {};
  int bit_depth = 0;
  std::optional<double> black_level = {};
};

struct TrainingProgress {
  double fraction;
  double seconds_left;
  int steps;
  double best_psnr;
};

struct TrainingHooks {
  std::stop_token stop = {};
  std::function<void(const TrainingProgress&)> on_progress = [](const TrainingProgress&) {};
};

/// Trains a rig's model, and reports on `report`. False if it was stopped; the same call then resumes it.
bool train_rig(const TrainingOptions& options, const TrainingHooks& hooks, std::ostream& report);

/// Trains the weights that despeckle uses without a rig, on simulated speckle. It needs no folder.
bool train_speckle(const TrainingOptions& options, const TrainingHooks& hooks, std::ostream& report);

}  // namespace spi
