#pragma once

#include <memory>

#include "base/job.hpp"
#include "dipsp/options.hpp"
#include "dipsp/task.hpp"

// This folder's network code needs LibTorch alone, and keeps it out of this header.
namespace spi {

/// Fits an untrained network to each cube of a stream, each starting from the one before.
class NetworkFitter {
 public:
  /// Refuses a device that is not there.
  explicit NetworkFitter(const FitOptions& options);
  ~NetworkFitter();

  /// How many of the strongest scores the network works on, for a cube that has `scores`.
  int channels_for(int scores) const;

  /// Adds the network's correction to `stokes`, which holds the task's starting estimate.
  FitReport correct(const FitTask& task, CubeSpan stokes, const Job& job);

  const FitOptions& options() const { return options_; }

 private:
  struct Memory;

  FitOptions options_;
  std::unique_ptr<Memory> memory_;
};

/// `made_physical`, in place and in any unit.
void make_physical(CubeSpan stokes);

}  // namespace spi
