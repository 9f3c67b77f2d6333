#pragma once

#include "io/files.hpp"
#include "nn/tensor.hpp"
#include "scatter/training/options.hpp"

namespace spi {

/// Frames through the scatterer, and what lay behind it.
struct Pairs {
  at::Tensor scattered;  // [pair][S0..S2][y][x], at the networks' size
  at::Tensor clear;      // [pair][1][y][x], at the size of their picture

  std::int64_t size() const { return scattered.size(0); }
  Pairs only(const at::Tensor& indices) const {
    return {scattered.index_select(0, indices), clear.index_select(0, indices)};
  }
};

struct Dataset {
  Pairs pairs;
  std::vector<Path> clear_files;
  int width = 0;  // of the frames
  int height = 0;
  double reduction = 1;
  bool simulated = true;
};

/// Reads FOLDER/scattered and FOLDER/clear. Frames are reduced by `reduction` or, if that is 0, until their longer side
/// is `resolution`.
Dataset read_dataset(const TrainingOptions& options, int resolution, double reduction, int zoom,
                     const std::stop_token& stop);

/// [1][1][y][x], from 0 to 1.
at::Tensor read_clear(const Path& path);

}  // namespace spi
