#include <unistd.h>

#include <filesystem>

#include "commands.hpp"

namespace {

/// Training is a program of its own, so that no other command waits for LibTorch to load.
[[noreturn]] void train(char** arguments) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("gst-spi-train");
  execv(program.c_str(), arguments);
  throw std::runtime_error("train needs " + program.string() +
                           ", which is built only with LibTorch. Install that, and build again.");
}

}  // namespace

int main(int argc, char** argv) {
  return spi::run_program("What gst-spi does outside a pipeline.", "gst-spi", argc, argv, [&](CLI::App& program) {
    if (argc > 1 && std::string_view(argv[1]) == "train") train(argv + 1);
    program.require_subcommand(1);
    spi::add_design_command(program);
    spi::add_calibrate_command(program);
    spi::add_score_command(program);
    program.add_subcommand("train", spi::about_training);
    program.footer(
        "Examples:\n  gst-spi design mini-orrisp\n  gst-spi calibrate mosaic --help\n  gst-spi score scene.hdr "
        "truth.hdr\n\n"
        "Exit status: 0 on success, 1 on a failure, 2 on a wrong command line, 130 if interrupted.");
  });
}
