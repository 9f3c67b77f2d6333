#pragma once

#include <CLI/CLI.hpp>

namespace spi {

struct Interrupted : std::exception {};

void add_design_command(CLI::App& program);
void add_calibrate_command(CLI::App& program);
void add_score_command(CLI::App& program);
void add_train_command(CLI::App& program);

}  // namespace spi
