#pragma once

#include <memory>

#include "base/job.hpp"
#include "cube/frame.hpp"
#include "nn/device.hpp"

// Keeps LibTorch out of the elements' files.
namespace spi {

/// A model, ready to run on frames.
class LoadedModel {
 public:
  /// `location` is a file, or else `builtin` names a built-in model.
  LoadedModel(const std::string& location, const std::string& builtin, Device device);
  ~LoadedModel();

  bool knows_a_rig() const;

  /// The file's name and the start of its checksum.
  const std::string& name() const;

  /// The result is physical, has the input's mean level, and is NaN where the input is. Returns the speckle's contrast,
  /// or NaN from a rig's model.
  double despeckle(const Frame& input, CubeSpan output, const Job& job);

  /// Draws the target into a gray picture. Returns how far the frame lies from the training data, in their standard
  /// deviations.
  double restore(const Frame& stokes, Frame& picture, const Job& job);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace spi
