#pragma once

#include <map>
#include <string>

#include "nn/tensor.hpp"

namespace spi {

using Tensors = std::map<std::string, at::Tensor>;

/// A safetensors file of float32 tensors. It runs no code when loaded.
struct Archive {
  Tensors tensors;
  std::map<std::string, std::string> metadata;

  /// Refuses, naming the file, bytes that are foreign, damaged or past the limit.
  static Archive parse(std::string_view bytes, const std::string& name);

  /// Adds a checksum of the data to the metadata.
  std::string bytes() const;
};

}  // namespace spi
