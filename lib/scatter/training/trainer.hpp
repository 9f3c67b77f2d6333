#pragma once

#include <chrono>

#include "nn/adam.hpp"
#include "nn/muon.hpp"
#include "scatter/training/options.hpp"

namespace spi {

/// How a network learns, whatever it is.
struct Lesson {
  std::function<at::Tensor(Layers&)> loss;  // of a fresh batch
  std::function<double(Layers&)> held_out;  // the PSNR on data that training never sees
  double rate = 3e-3;
  bool plain_adam = false;  // at a constant rate, and without Muon
  int accumulation = 1;     // batches to a step
  bool checkpointing = false;
};

/// Steps a network toward a budget of time or of steps, and keeps the weights that do best on held-out data.
class Trainer {
 public:
  Trainer(Layers layers, Lesson lesson, Device device, double seconds, int steps);

  /// Calls `save` after each check, and when stopped. False if stopped.
  bool run(const TrainingHooks& hooks, const std::function<void()>& save);

  const Tensors& best() const { return best_; }
  double best_psnr() const { return best_psnr_; }
  int steps() const { return adam_.steps; }

  /// All that resuming needs.
  void store(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  double fraction() const;
  void step();
  void check();

  Layers layers_;
  Lesson lesson_;
  at::Device device_;
  double seconds_;
  int most_steps_;
  Adam adam_;
  Muon muon_;
  double elapsed_ = 0;
  Tensors best_;
  double best_psnr_ = -1000;
};

}  // namespace spi
