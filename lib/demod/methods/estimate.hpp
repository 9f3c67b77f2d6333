#pragma once

#include "cube/deferred_cube.hpp"
#include "cube/error_bars.hpp"
#include "demod/methods/local_map.hpp"

namespace spi {

using LocalMaps = std::vector<std::shared_ptr<const LocalMap>>;

/// Errors that all of a frame's pixels share, and that no pooling of them lessens.
struct SharedError {
  Vector of_lamp;            // a variance for each band, that no pixel's is under
  double squared_phase = 0;  // of the plates' retardances, in radians
};

/// The live method's result for one frame: each pixel's scores, and which map turns them into Stokes spectra. It is
/// both the cube and its error bars.
class Estimate : public DeferredCube, public ErrorBars {
 public:
  /// Takes the scene's denoised scores, and leaves it `spare` in their place.
  Estimate(Scene& scene, const Codebook& codebook, LocalMaps local_maps, Completion completion,
           const SharedError& shared, Cube spare);

  void write(CubeSpan cube) const override;
  void blend(const Weights& weights, CubeSpan out) const override;

  void read(int plane, std::ptrdiff_t first, int count, float* out) const override;
  void blend(const Vector& weights, float* out) const override;

  /// Denoised.
  CubeView scores() const { return scores_; }

  /// Gives up its largest buffer, for the next frame.
  Cube recycle() { return std::move(scores_); }

  LocalMaps maps;           // the last is for dead pixels
  Weights shared_variance;  // band by map

  // For each pixel. Its variance is its map's ambiguity + noise × its map's gain + misfit + the shared variance.
  std::vector<Label> labels;
  Eigen::ArrayXf noise;
  Eigen::ArrayXf misfit;
  Eigen::ArrayXf noise_area;

 private:
  void errors_from(const float* ambiguity, const float* gain, std::ptrdiff_t first, int count, float* out) const;

  Cube scores_;
  Completion completion_;
  Weights ambiguity_;  // band by map, with the shared variance; a last row holds their means
  Weights gain_;
};

/// Two states lie at most 2 apart, and a guess of "unpolarized" misses by at most this.
inline constexpr float largest_error = 1;

}  // namespace spi
