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
constexpr int scores = 16;
constexpr int bands = 100;

/// A 3×3 mean stands in for the live denoiser.
void smooth(CubeView in, float /*noise*/, CubeSpan out) {
  for (int row = 0; row < in.count * side; ++row) {
    for (int x = 0; x < side; ++x) {
      float sum = 0;
      for (int near = 0; near < 9; ++near)
        sum += in.row(row / side,
                      std::clamp(row % side + near / 3 - 1, 0, side - 1))[std::clamp(x + near % 3 - 1, 0, side - 1)];
      out.row(row / side, row % side)[x] = sum / 9;
    }
  }
}

/// Each score is one band's S0.
PlainMatrix one_to_a_band(int rows) {
  PlainMatrix matrix{rows, scores, std::vector<float>(static_cast<std::size_t>(rows) * scores)};
  for (int score = 0; score < scores; ++score) matrix.values[score * scores + score] = 1;
  return matrix;
}

void time_fit(const char* name, Device device, Precision precision) {
  std::vector<float> memory(std::size_t{3 * scores + 1 + 4 * bands} * side * side);
  const CubeSpan all{memory.data(), 3 * scores + 1 + 4 * bands, side, side};
  const auto clean = all.slice(0, scores);
  const auto noisy = all.slice(scores, scores);
  const auto denoised = all.slice(2 * scores, scores);
  const auto valid = all.slice(3 * scores, 1);
  const auto stokes = all.slice(3 * scores + 1, 4 * bands);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): figures must repeat
  std::normal_distribution<float> noise;
  for (int at = 0; at < clean.size(); ++at) {
    const int plane = at / (side * side);
    const int checker = (at % side / (9 + plane) + at / side % side / (25 - plane)) % 2;
    clean.data[at] = (plane == 0 ? 20.0F : 0.0F) + 3.0F * static_cast<float>(checker);
    noisy.data[at] = clean.data[at] + noise(random);
  }
  std::fill_n(valid.data, valid.size(), 1);
  smooth(noisy, 1, denoised);
  std::copy_n(denoised.data, denoised.size(), stokes.data);
  const auto error = [&] {
    double sum = 0;
    for (int at = 0; at < clean.size(); ++at) sum += std::pow(stokes.data[at] - clean.data[at], 2);
    return sum;
  };

  const FitTask task{noisy,
                     denoised,
                     valid,
                     smooth,
                     one_to_a_band(bands),
                     one_to_a_band(4 * bands),
                     one_to_a_band(4 * bands),
                     {bands, 4, std::vector<float>(std::size_t{4} * bands, 1)},
                     {},
                     {}};
  const double before = error();
  const auto start = std::chrono::steady_clock::now();
  const auto report =
      NetworkFitter({.max_iterations = 500, .device = device, .precision = precision}).correct(task, stokes, {});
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
