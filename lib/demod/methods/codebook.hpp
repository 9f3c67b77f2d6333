#pragma once

#include "demod/methods/nearest.hpp"
#include "demod/noise/scene.hpp"
#include "prior/spectrum_fit.hpp"

namespace spi {

/// Pixels whose spectra differ in little but brightness.
struct Cluster {
  Observation spectrum;  // their mean readings
  Vector anchor;         // the direction of their denoised readings
  double pixels = 0;
};

/// A pixel is a stranger to its cluster past the reach and this many times the squared angle of one score's noise.
float stranger_chi_square(int scores);

/// Sorts a frame's pixels into clusters by the direction of their denoised scores. It is k-means that splits no
/// cluster whose spread is only noise, and that gives even one pixel a cluster if no other explains it; a library's
/// does neither.
class Codebook {
 public:
  /// Finds up to `most` clusters for the bulk of the pixels, and labels all.
  std::vector<Cluster> survey(const Scene& scene, const Readings& readings, int most);

  /// Labels the pixels by clusters that were found earlier, which explain what lies within `reach` of them.
  void assign(const Scene& scene, const std::vector<Cluster>& clusters, float reach);

  /// The pixels that their clusters do not explain.
  std::vector<int> strangers(const Scene& scene) const;

  /// Finds up to `most` more clusters for those, the strangest first, and labels them from `first_label` on.
  std::vector<Cluster> admit(const Scene& scene, const Readings& readings, std::vector<int> strangers, int most,
                             Label first_label);

  /// The squared sine within which the clusters of the last survey hold their pixels.
  float reach() const { return reach_; }

  // For each pixel.
  std::vector<Label> labels;
  Eigen::ArrayXf squared_sines;    // to its cluster's anchor
  Eigen::ArrayXf squared_lengths;  // of its scores

 private:
  void label_all(const Scene& scene, const Weights& centers);

  float reach_ = 0;
};

}  // namespace spi
