// Times the networks alone, on each device and precision at hand. It needs nothing but LibTorch, so that it builds on a
// bare GPU host: docs/development.md has the command.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>

#include "dipsp/fit.hpp"
#include "nn/runtime.hpp"
#include "nn/stokes_tensors.hpp"
#include "scatter/tsmpn/networks.hpp"

namespace spi {
namespace {

constexpr int side = 400;
constexpr int terms = 10;

/// Sixteen zones of polarization. Each block of 8×8 pixels is a paint, with an error of its own.
void time_fit(const char* name, Device device, Precision precision) {
  constexpr float deviation = 0.02F;
  std::vector<float> memory(std::size_t{10 * terms + 1} * side * side);
  const CubeSpan all{memory.data(), 10 * terms + 1, side, side};
  const auto truth = all.slice(0, 3 * terms);
  const FitTask task{all.slice(3 * terms, 3 * terms), all.slice(6 * terms, 3 * terms), all.slice(9 * terms, terms),
                     all.slice(10 * terms, 1)};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): figures must repeat
  std::normal_distribution<float> normal;
  std::vector<float> draws(std::size_t{side} * side);
  for (int plane = 0; plane < truth.count; ++plane) {
    std::ranges::generate(draws, [&] { return normal(random); });
    for (int at = 0; at < side * side; ++at) {
      const auto block = [&](int size) { return at / side / size * side + at % side / size; };
      truth.plane(plane)[at] = 0.1F * draws[draws.size() - 1 - block(side / 4)];
      task.coefficients.plane(plane)[at] = truth.plane(plane)[at] + deviation / 2 * draws[block(8)];
    }
  }
  std::fill_n(task.variances.data, task.variances.size(), deviation * deviation);
  const auto error = [&] {
    double sum = 0;
    for (int at = 0; at < truth.size(); ++at) sum += std::pow(task.coefficients.data[at] - truth.data[at], 2);
    return sum;
  };

  const double before = error();
  const auto start = std::chrono::steady_clock::now();
  const auto report = NetworkFitter({.device = device, .precision = precision}).fit(task, {});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << "dipsp, " << name << ": " << report.iterations << " steps in " << taken.count() << " s, "
            << 10 * std::log10(before / error()) << " dB over its start\n";
}

/// TSMPN-PSI's two networks at their default sizes, with random weights: their pictures, and their weights' gradient.
std::array<at::Tensor, 2> time_tsmpn(const char* name, Device wanted) {
  constexpr int batch = 16;
  constexpr int repeats = 20;
  start_torch_threads();
  const auto device = device_for(wanted);
  auto frames = at::rand({batch, 3, 64, 64}, at::detail::createCPUGenerator(1));
  Layers layers(1);
  const auto pictures = [&](const at::Tensor& stokes) {
    return mpdmp(layers, {}, views_of(made_physical(mtrds(layers, {}, stokes, 3))));
  };
  pictures(frames);  // a first pass makes the weights
  layers.move_to(device);
  frames = frames.to(device);
  const auto weights = layers.flatten().requires_grad_();
  const auto step = [&] {
    weights.mutable_grad().reset();
    layers.bind(weights, at::kFloat);
    const auto result = pictures(frames);
    layers.backward(result.square().mean());
    return std::array{result.detach().cpu(), weights.grad().cpu()};
  };
  const auto frame = [&] {
    const at::NoGradGuard untracked;
    return pictures(frames.narrow(0, 0, 1)).cpu();
  };
  const auto milliseconds = [](const auto& work) {
    work();
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / repeats;
  };
  const double training = milliseconds(step);
  std::cout << "tsmpn, " << name << ": " << training << " ms for the gradient of " << batch << " frames, "
            << milliseconds(frame) << " ms for one picture\n";
  return step();
}

void compare_tsmpn(const std::array<at::Tensor, 2>& on_cpu) {
  const auto on_gpu = time_tsmpn("CUDA", Device::cuda);
  const auto difference = [&](int index) {
    return ((on_gpu[index] - on_cpu[index]).norm() / on_cpu[index].norm()).item<double>();
  };
  std::cout << "Against the CPU's, its pictures differ by " << difference(0) << " and its gradient by " << difference(1)
            << '\n';
}

}  // namespace
}  // namespace spi

int main() try {
  spi::time_fit("CPU", spi::Device::cpu, spi::Precision::automatic);
  spi::time_fit("CPU, float32", spi::Device::cpu, spi::Precision::float32);
  const auto on_cpu = spi::time_tsmpn("CPU, float32", spi::Device::cpu);
  if (!at::hasCUDA()) return 0;
  spi::time_fit("CUDA, with its start-up", spi::Device::cuda, spi::Precision::automatic);
  spi::time_fit("CUDA", spi::Device::cuda, spi::Precision::automatic);
  spi::compare_tsmpn(on_cpu);
  return 0;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
