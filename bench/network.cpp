// Times dipsp's network alone, on each device and precision at hand. It needs nothing but LibTorch, so that it builds
// on a bare GPU host: docs/development.md has the command.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>

#include "dipsp/fit.hpp"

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
  std::cout << name << ": " << report.iterations << " steps in " << taken.count() << " s, "
            << 10 * std::log10(before / error()) << " dB over its start\n";
}

}  // namespace
}  // namespace spi

int main() try {
  spi::time_fit("CPU", spi::Device::cpu, spi::Precision::automatic);
  spi::time_fit("CPU, float32", spi::Device::cpu, spi::Precision::float32);
  spi::time_fit("CUDA", spi::Device::cuda, spi::Precision::automatic);
  return 0;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 0;
}
