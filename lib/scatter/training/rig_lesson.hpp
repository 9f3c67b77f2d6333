#pragma once

#include "measure/similarity.hpp"
#include "scatter/training/dataset.hpp"
#include "scatter/training/trainer.hpp"
#include "scatter/tsmpn/model.hpp"

namespace spi {

struct Preset {
  ModelCard card = {};
  int resolution = 64;
  int batch = 16;
  double rate = 3e-3;
  bool as_paper = false;  // MSE alone, at a constant rate

  static Preset named(const std::string& name);
};

/// From scaled S0..S2 to the picture; it may add to `penalty`.
using Restorer = std::function<at::Tensor(Layers&, const at::Tensor& stokes, at::Tensor& penalty)>;

/// MTRDS and then MPDMP, as in a pipeline.
Restorer tsmpn_restorer(const ModelCard& card);

/// Fresh weights for a restorer.
Layers layers_for(const Restorer& restorer, int seed);

Lesson rig_lesson(const Restorer& restorer, const Pairs& training, const Pairs& held_out, const Preset& preset,
                  const TrainingOptions& options);

/// The pictures of many frames, on the CPU.
at::Tensor restore_all(const Restorer& restorer, Layers& layers, const at::Tensor& stokes);

/// The means of SSIM, PCC, PSNR and MSE over pictures, each enlarged to the size of its clear file.
nlohmann::json picture_scores(const at::Tensor& pictures, const std::vector<Path>& clear_files);

}  // namespace spi
