#pragma once

#include <CLI/CLI.hpp>

namespace spi {

void add_score_command(CLI::App& program);

}  // namespace spi
