#include "scatter/training/trainer.hpp"

#include <malloc.h>

#include "base/text.hpp"
#include "nn/runtime.hpp"

namespace spi {
namespace {

constexpr double weight_decay = 0.05;

at::Tensor flat_on(Layers& layers, at::Device device) {
  layers.move_to(device);
  return layers.flatten();
}

}  // namespace

Trainer::Trainer(Layers layers, Lesson lesson, Device device, double seconds, int steps)
    : layers_(std::move(layers)),
      lesson_(std::move(lesson)),
      device_(device_for(device)),
      seconds_(seconds),
      most_steps_(steps),
      adam_(flat_on(layers_, device_)),
      muon_(layers_) {
  layers_.checkpointing = lesson_.checkpointing;

  // Each step frees and takes the same large blocks. Returning them to the system costs a quarter of the time in
  // faults.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

double Trainer::fraction() const {
  return std::min(1.0, most_steps_ > 0 ? 1.0 * adam_.steps / most_steps_ : elapsed_ / seconds_);
}

void Trainer::step() {
  layers_.training = true;
  for (int part = 0; part < lesson_.accumulation; ++part) {
    layers_.bind(adam_.value, type_for(Precision::automatic, device_));
    layers_.backward(lesson_.loss(layers_) / lesson_.accumulation);
  }
  const double pace = std::min({1.0, (adam_.steps + 1) / 50.0, 0.01 + 1.6 * (1 - fraction())});
  if (!adam_.value.grad().isfinite().all().item<bool>()) adam_.value.mutable_grad().zero_();
  if (lesson_.plain_adam) return adam_.step(lesson_.rate);
  adam_.step(lesson_.rate * pace, [&](const at::Tensor& momentum, const at::Tensor& direction) {
    muon_.steer(momentum, direction, layers_.type());
    direction.add_(adam_.value, weight_decay);
  });
}

void Trainer::check() {
  const at::NoGradGuard untracked;
  layers_.training = false;
  layers_.bind(adam_.value, type_for(Precision::automatic, device_));
  const double psnr = lesson_.held_out(layers_);
  if (!best_.empty() && !(psnr > best_psnr_)) return;
  best_psnr_ = std::isfinite(psnr) ? psnr : best_psnr_;
  for (const auto& [name, tensor] : layers_.weights) best_[name] = tensor.cpu().clone();
}

bool Trainer::run(const TrainingHooks& hooks, const std::function<void()>& save) {
  constexpr int checks = 30;
  const auto began = std::chrono::steady_clock::now();
  const double before = elapsed_;
  layers_.job = {hooks.stop};
  try {
    if (best_.empty()) check();  // so that fine-tuning never ends below its start
    for (int last_check = static_cast<int>(checks * fraction()); fraction() < 1;) {
      step();
      elapsed_ = before + std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
      if (const int now = static_cast<int>(checks * fraction()); now > last_check) {
        last_check = now;
        check();
        save();
      }
      hooks.on_progress({fraction(), elapsed_ * (1 - fraction()) / fraction(), adam_.steps, best_psnr_});
    }
  } catch (const Cancelled&) {
    if (!best_.empty()) save();
    return false;
  }
  return true;
}

void Trainer::store(Archive& archive) const {
  archive.tensors.insert({{"resume/value", adam_.value}, {"resume/mean", adam_.mean}, {"resume/square", adam_.square}});
  for (const auto& [name, tensor] : layers_.weights) {
    if (name.ends_with(".running")) archive.tensors["resume/" + name] = tensor;
  }
  archive.metadata["resume"] = cat(adam_.steps, " ", exact(elapsed_), " ", exact(best_psnr_));
}

void Trainer::restore(const Archive& archive) {
  const at::NoGradGuard untracked;
  const auto numbers = parse_numbers(archive.metadata.at("resume")).value();
  adam_.steps = static_cast<int>(numbers.at(0));
  elapsed_ = numbers.at(1);
  best_psnr_ = numbers.at(2);
  adam_.value.copy_(archive.tensors.at("resume/value"));
  adam_.mean.copy_(archive.tensors.at("resume/mean"));
  adam_.square.copy_(archive.tensors.at("resume/square"));
  for (auto& [name, tensor] : layers_.weights) {
    best_[name] = archive.tensors.at(name);
    if (name.ends_with(".running")) tensor.copy_(archive.tensors.at("resume/" + name));
  }
}

}  // namespace spi
