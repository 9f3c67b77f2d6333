#pragma once

#include "base/background.hpp"
#include "demod/methods/estimate.hpp"
#include "prior/scene_fit.hpp"

namespace spi {

/// The live method. The estimate for one spectrum is too slow for every pixel, so it is made for clusters of alike
/// pixels, and each pixel goes through its cluster's local map. Clusters serve later frames while they explain them.
class LiveMethod {
 public:
  struct Pace {
    bool live = false;      // slow work runs beside the stream, and results depend on its timing
    bool thorough = false;  // as `SceneFit` takes it

    bool operator==(const Pace&) const = default;
  };

  LiveMethod(std::shared_ptr<const SpectralPrior> prior, Completion completion, int most_clusters, Pace pace);

  enum class Change { none, some_clusters, whole_scene };

  /// Analyzes a frame, and fits what is new in it.
  Change follow(const Readings& readings, const Job& job);

  /// Of the frame that was followed last, once.
  std::shared_ptr<const Estimate> estimate(double squared_phase_error);

  const Scene& scene() const { return scene_; }
  const Illumination& light() const { return known_->fit.light; }
  const std::vector<Cluster>& clusters() const { return known_->clusters; }
  const std::vector<Posterior>& posteriors() const { return known_->fit.posteriors; }
  bool knows_a_scene() const { return known_.has_value(); }

 private:
  struct Knowledge {
    std::vector<Cluster> clusters;
    float reach;
    SceneFit fit;
    std::vector<double> surveyed;  // the pixels of the first clusters, when the light was learned from them
    // The squared sine of the strangest pixel for which no cluster was left then. In a busy scene those are edges,
    // which mix two paints. Later frames spend no fits on pixels that are nearer.
    float unserved = 0;
  };

  bool learn_scene(const Readings& readings, bool wait, const Job& job);
  void count_pixels();
  bool outdated(std::size_t strangers) const;
  void drop_unused_clusters();
  bool admit(const Readings& readings, std::vector<int> strangers, int most, const Job& job);
  void complete_maps();

  std::shared_ptr<const SpectralPrior> prior_;
  Completion completion_;
  int most_clusters_;
  Pace pace_;

  Scene scene_;
  Codebook codebook_;
  std::optional<Knowledge> known_;
  LocalMaps maps_;
  std::shared_ptr<Estimate> last_;
  Background<Knowledge> learning_;
};

}  // namespace spi
