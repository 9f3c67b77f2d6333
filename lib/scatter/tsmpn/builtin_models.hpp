#pragma once

#include <string_view>

namespace spi {

/// The file of "speckle" or of "ground-glass".
std::string_view builtin_model_bytes(std::string_view name);

}  // namespace spi
