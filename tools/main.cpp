#include <iostream>

#include "commands.hpp"

int main(int argc, char** argv) try {
  CLI::App program("What gst-spi does outside a pipeline.", "gst-spi");
  program.set_version_flag("--version", "gst-spi " SPI_VERSION);
  program.require_subcommand(1);
  program.footer("Examples:\n  gst-spi design mini-orrisp\n  gst-spi calibrate mosaic --help\n  gst-spi score scene.hdr truth.hdr\n\n"
 "Exit status: 0 on success, 1 on a failure, 2 on a wrong command line, 130 if interrupted.");
  spi::add_design_command(program);
  spi::add_calibrate_command(program);
  spi::add_score_command(program);
#ifdef SPI_TRAINS
  spi::add_train_command(program);
#endif
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : 2;
  }
  return 0;
} catch (const spi::Interrupted&) {
  return 130;
} catch (const std::exception& error) {
  std::cerr << "gst-spi: " << error.what() << '\n';
  return 1;
}
