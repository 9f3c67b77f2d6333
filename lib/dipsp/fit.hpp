#pragma once

#include <memory>

#include "base/job.hpp"
#include "dipsp/options.hpp"
#include "dipsp/task.hpp"

// This folder's network code needs LibTorch alone, and keeps it out of this header.
namespace spi {

/// Pools the pixels that share a polarization and differ in paint. An untrained network, fed fixed noise, says which of
/// a dictionary's states each place may have. Its own structure keeps those maps smooth, and a sparsity prior keeps the
/// states of each neighborhood few. Each cube of a stream starts from the one before.
class NetworkFitter {
 public:
  /// Refuses a device that is not there.
  explicit NetworkFitter(const FitOptions& options);
  ~NetworkFitter();

  FitReport fit(const FitTask& task, const Job& job);

  const FitOptions& options() const { return options_; }

  /// A smaller picture has too few neighborhoods.
  static constexpr int least_side = 32;

 private:
  struct Memory;

  FitOptions options_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace spi
