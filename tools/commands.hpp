#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

namespace spi {

struct Interrupted : std::exception {};

inline constexpr const char* about_training = "Train despeckle and tsmpn for your rig";

void add_design_command(CLI::App& program);
void add_calibrate_command(CLI::App& program);
void add_score_command(CLI::App& program);

/// Parses and runs what `describe` sets up, and returns the exit status.
inline int run_program(const char* description, const char* name, int argc, char** argv,
                       const std::function<void(CLI::App&)>& describe) noexcept try {
  CLI::App program(description, name);
  program.set_version_flag("--version", "gst-spi " SPI_VERSION);
  describe(program);
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : 2;
  }
  return 0;
} catch (const Interrupted&) {
  return 130;
} catch (const std::bad_alloc&) {
  std::cerr << "gst-spi: There is not enough memory for these files. Crop or bin them.\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "gst-spi: " << error.what() << '\n';
  return 1;
}

}  // namespace spi
