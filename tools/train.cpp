#include <unistd.h>

#include <csignal>
#include <iomanip>
#include <iostream>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "commands.hpp"
#include "scatter/training/options.hpp"

namespace spi {
namespace {

/// Turns Ctrl-C and SIGTERM into a request to stop, so that training can save itself first.
std::stop_token stop_on_signal() {
  static volatile std::sig_atomic_t signalled = 0;
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, [](int) { signalled = 1; }));
  static const std::stop_source source;
  static const std::jthread watcher([](const std::stop_token& leaving) {
    while (signalled == 0 && !leaving.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::stop_source(source).request_stop();
  });
  return source.get_token();
}

/// A bar on a terminal; in a log, a line for each tenth.
void show(const TrainingProgress& progress) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  static int shown = -1;
  const int mark = static_cast<int>(progress.fraction * (terminal ? 1000 : 10));
  if (std::exchange(shown, mark) == mark) return;
  const auto filled = static_cast<std::size_t>(30 * progress.fraction);
  const auto left = static_cast<int>(progress.seconds_left);
  std::cerr << cat(terminal ? "\r" : "", "[", std::string(filled, '#'), std::string(30 - filled, '.'), "] ", left / 60,
                   ":", std::setw(2), std::setfill('0'), left % 60, " left, step ", progress.steps, ", held out ",
                   std::fixed, std::setprecision(2), progress.best_psnr, " dB ",
                   terminal && progress.fraction < 1 ? "" : "\n");
}

void run(const TrainingOptions& options) {
  const bool speckle = options.preset == "speckle";
  if (speckle != options.folder.empty())
    throw CLI::ValidationError(speckle ? "--preset speckle takes no FOLDER" : "FOLDER is required");
  if ((speckle ? train_speckle : train_rig)(options, {stop_on_signal(), show}, std::cout)) return;
  std::cerr << "\nStopped. No earlier model was replaced" << (speckle ? "" : ", and the same command resumes") << ".\n";
  throw Interrupted();
}

void describe(CLI::App& command) {
  const auto options = std::make_shared<TrainingOptions>();
  command.add_option("FOLDER", options->folder,
                     "Holds scattered/ (raw mosaics or Stokes cubes) and clear/ (pictures), paired by name");
  command.add_option("-o,--output", options->output, "The model to write, such as rig.safetensors")->required();
  command.add_option("--minutes", options->minutes, "How long to train, for all folds together")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command.add_option("--steps", options->steps, "Train each fold for so many steps instead")
      ->check(CLI::PositiveNumber);
  command
      .add_option("--folds", options->folds,
                  "Cross-validate, and keep the best fold's model; without it, a tenth is held out")
      ->check(CLI::Range(1, 20));
  command.add_option("--from", options->from, "A model to fine-tune");
  command
      .add_option(
          "--preset", options->preset,
          "default, for 2 cores; paper, with the paper's sizes; or speckle, which remakes despeckle's built-in weights")
      ->check(CLI::IsMember({"default", "paper", "speckle"}));
  command
      .add_option("--resolution", options->resolution,
                  "The longer side at which the networks see a frame: 64 by default, 256 for paper")
      ->check(CLI::Range(8, 1024));
  command.add_option("--crop", options->crop, "Train on squares of this side, at that resolution")
      ->check(CLI::Range(8, 1024));
  command.add_flag("--plain", options->plain,
                   "Make up no objects: for a medium that does not simply blur, or pairs that are not aligned");
  command.add_option("--seed", options->seed, "Of the weights, the split and the batches")
      ->check(CLI::NonNegativeNumber);
  const std::map<std::string, Device> devices{
      {"auto", Device::automatic}, {"cpu", Device::cpu}, {"cuda", Device::cuda}};
  command
      .add_option_function<std::string>(
          "--device", [=](const std::string& name) { options->device = devices.at(name); }, "Where to train")
      ->check(CLI::IsMember(devices));
  command.add_flag("--overwrite", options->overwrite, "Replace a model that exists already");
  command.add_option("--pattern", options->pattern, "As for polardemosaic");
  command.add_option("--color", options->color, "As for polardemosaic");
  command.add_option("--bit-depth", options->bit_depth, "As for polardemosaic")->check(CLI::Range(1, 16));
  command.add_option("--black-level", options->black_level, "As for polardemosaic")->check(CLI::NonNegativeNumber);
  command.footer(
      "Examples:\n  gst-spi train shots/ --minutes 10 --output rig.safetensors\n  gst-spi train more/ --from "
      "rig.safetensors --minutes 2 --output better.safetensors");
  command.callback([options] { run(*options); });
}

}  // namespace
}  // namespace spi

int main(int argc, char** argv) {
  return spi::run_program(spi::about_training, "gst-spi train", argc, argv, spi::describe);
}
