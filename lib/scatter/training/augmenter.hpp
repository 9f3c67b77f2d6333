#pragma once

#include <random>

#include "scatter/training/dataset.hpp"

namespace spi {

/// Turns or mirrors frames and their polarization together. `orientation` is as for `oriented`.
Pairs reoriented(const Pairs& pairs, int orientation);

/// Makes more pairs than were taken, by physics.
///
/// Scattering is linear. So a blur fitted to the pairs tells how much of each frame is its object, and what is left is
/// the rig's own veil and noise. Other objects can then be put behind that veil: turned, bolder, of other brightness,
/// contrast and degree of polarization, and at other distances.
class Augmenter {
 public:
  /// With `plain`, only flips, turns and exposure vary.
  Augmenter(Pairs pairs, bool plain, int seed);

  Pairs batch(int count);

 private:
  void fit_blur();
  at::Tensor uniform(std::int64_t count, double least, double most);
  at::Tensor picks(std::int64_t count);
  at::Tensor spread(const at::Tensor& objects, std::size_t distance) const;
  at::Tensor new_shapes(std::int64_t count);
  Pairs made_up(std::int64_t count);

  Pairs pairs_;
  bool plain_;
  std::mt19937 random_;
  at::Generator generator_;
  std::vector<int> orientations_;
  std::vector<std::array<at::Tensor, 2>> blurs_;  // for each distance, the matrices of each width, down and across
  at::Tensor blur_weights_;                       // [component][width]
  at::Tensor veils_;
  at::Tensor axis_;  // the light's own polarization, as a Stokes vector with no S0
};

}  // namespace spi
