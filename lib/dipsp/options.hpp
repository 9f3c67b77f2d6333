#pragma once

#include "nn/device.hpp"

namespace spi {

enum class Architecture { res_unet, deep_decoder };
enum class Prior { sparsity, none };
enum class Basis { learned, legendre_dct };
enum class Schedule { joint, per_band };
enum class StopRule { holdout, paper };

struct FitOptions {
  Architecture network = Architecture::res_unet;
  Prior prior = Prior::sparsity;
  Basis basis = Basis::learned;
  Schedule schedule = Schedule::joint;
  StopRule stop = StopRule::holdout;
  int max_iterations = 500;
  double max_seconds = 0;  // 0 for no limit
  int seed = 0;
  Device device = Device::automatic;
  Precision precision = Precision::automatic;

  // The paper's Eq. 15.
  int stop_interval = 5;
  double stop_ssim = 1e-4;
  double stop_psnr = 1e-3;

  bool operator==(const FitOptions&) const = default;
};

struct FitReport {
  int iterations = 0;
  const char* stop_reason = "too-few-pixels";
  bool warm_start = false;
};

}  // namespace spi
