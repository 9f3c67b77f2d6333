#pragma once

#include "cube/planes.hpp"
#include "io/json.hpp"
#include "scatter/tsmpn/networks.hpp"

namespace spi {

/// What a model file says of itself.
struct ModelCard {
  std::string kind = "rig";  // or "speckle", which has only MTRDS
  MtrdsShape mtrds = {};
  MpdmpShape mpdmp = {};

  // How frames were scaled for training.
  double reduction = 1;  // pixels to a side of one that the networks see
  double intensity = 1;  // the S0 that they see as 1

  std::vector<double> usual_traits = {};
  std::vector<double> trait_spreads = {};
  nlohmann::json scores = nlohmann::json::object();
  nlohmann::json trained_on = nlohmann::json::object();
};

struct Model {
  ModelCard card;
  Tensors weights;
  at::Tensor grain = {};  // the diffuser's fixed pattern: [component][component][y][x]; undefined if there is none
  std::string name = {};  // in notes: the file's name and the start of its checksum

  /// From a file, or the built-in "ground-glass" or "speckle".
  static Model load(const std::string& path);
  static Model builtin(const std::string& name);
  static Model from(Archive archive, const std::string& name);

  Archive archive() const;
};

}  // namespace spi
