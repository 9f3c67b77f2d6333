#include "demod/methods/live.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace spi {
namespace {

constexpr double changed_share = 0.25;  // of the pixels: past it, the lamp and the paints are learned again
constexpr double usual_growth = 4;      // of a cluster as things move; more means that it has taken over the scene
constexpr int rare_part = 4;            // one cluster in so many more is for rare pixels
constexpr int live_part = 32;           // and a live frame may fit one in so many, which takes about 5 ms

}  // namespace

LiveMethod::LiveMethod(std::shared_ptr<const SpectralPrior> prior, Completion completion, int most_clusters, Pace pace)
    : prior_(std::move(prior)), completion_(std::move(completion)), most_clusters_(most_clusters), pace_(pace) {}

LiveMethod::Change LiveMethod::follow(const Readings& readings, const Job& job) {
  const bool new_subspace = scene_.analyze(readings, !known_);
  if (new_subspace) maps_.clear();
  bool new_scene = false;
  if (auto learned = learning_.take()) {
    known_ = std::move(learned);
    maps_.clear();
    new_scene = true;
  }
  std::vector<int> strangers;
  const auto assign = [&] {
    codebook_.assign(scene_, known_->clusters, known_->reach);
    strangers = codebook_.strangers(scene_);
    count_pixels();
  };
  if (known_) assign();
  if (!known_ || (outdated(strangers.size()) && !learning_.busy())) {
    const bool wait = !known_ || !pace_.live;
    // So that the result is that of a fresh start.
    if (wait && !new_subspace) scene_.analyze(readings, true);
    if (learn_scene(readings, wait, job)) new_scene = true;
    if (!known_) return Change::none;
    assign();
  }
  const int most = ceil_div(most_clusters_, pace_.live && !new_scene ? live_part : rare_part);
  if (!new_scene)
    std::erase_if(strangers, [&](int pixel) { return codebook_.squared_sines[pixel] <= known_->unserved; });
  const bool admitted = admit(readings, std::move(strangers), most, job);
  if (new_scene) {
    for (const int pixel : codebook_.strangers(scene_))
      known_->unserved = std::max(known_->unserved, codebook_.squared_sines[pixel]);
  }
  complete_maps();
  if (new_scene) return Change::whole_scene;
  return admitted ? Change::some_clusters : Change::none;
}

/// True if the new knowledge is in use at once.
bool LiveMethod::learn_scene(const Readings& readings, bool wait, const Job& job) {
  auto clusters = codebook_.survey(scene_, readings, most_clusters_);
  if (clusters.empty()) {
    known_.reset();
    maps_.clear();
    return false;
  }
  auto study = [prior = prior_, thorough = pace_.thorough, clusters = std::move(clusters),
                reach = codebook_.reach()](const Job& own_job) {
    std::vector<Observation> spectra;
    std::vector<double> pixels;
    for (const auto& cluster : clusters) {
      spectra.push_back(cluster.spectrum);
      pixels.push_back(cluster.pixels);
    }
    return Knowledge{clusters, reach, SceneFit(*prior, spectra, pixels, thorough, own_job), pixels};
  };
  if (!wait) {
    learning_.start(std::move(study));
    return false;
  }
  known_.reset();  // in case the job is cancelled
  maps_.clear();
  known_ = study(job);
  return true;
}

void LiveMethod::count_pixels() {
  std::vector<int> counts(clusters().size());
  for (int pixel = 0; pixel < std::ssize(codebook_.labels); ++pixel)
    counts[codebook_.labels[pixel]] += scene_.valid(pixel) ? 1 : 0;
  for (std::size_t index = 0; index < counts.size(); ++index) known_->clusters[index].pixels = counts[index];
}

/// Whether too many pixels are unlike those of the survey.
bool LiveMethod::outdated(std::size_t strangers) const {
  double all = 0;
  auto changed = static_cast<double>(strangers);
  for (std::size_t index = 0; index < clusters().size(); ++index) {
    const double usual = index < known_->surveyed.size() ? usual_growth * known_->surveyed[index] : 0;
    changed += std::max(clusters()[index].pixels - usual, 0.0);
    all += clusters()[index].pixels;
  }
  return changed > changed_share * all;
}

void LiveMethod::drop_unused_clusters() {
  auto& clusters = known_->clusters;
  std::vector<Label> moved(clusters.size());
  maps_.resize(clusters.size());
  auto kept = known_->surveyed.size();
  std::iota(moved.begin(), moved.end(), 0);
  for (auto index = kept; index < clusters.size(); ++index) {
    moved[index] = 0;
    if (clusters[index].pixels == 0) continue;
    std::swap(clusters[kept], clusters[index]);
    std::swap(known_->fit.posteriors[kept], known_->fit.posteriors[index]);
    std::swap(maps_[kept], maps_[index]);
    moved[index] = static_cast<Label>(kept++);
  }
  if (kept == clusters.size()) return;
  clusters.resize(kept);
  known_->fit.posteriors.resize(kept);
  maps_.resize(kept);
  for (auto& label : codebook_.labels) label = moved[label];
}

/// Gives strangers clusters of their own. True if there are new ones.
bool LiveMethod::admit(const Readings& readings, std::vector<int> strangers, int most, const Job& job) {
  if (strangers.empty()) return false;
  auto& clusters = known_->clusters;
  const auto room = [&] {
    return most_clusters_ + 2 * ceil_div(most_clusters_, rare_part) - static_cast<int>(clusters.size());
  };
  if (room() < most) drop_unused_clusters();
  const auto added = codebook_.admit(scene_, readings, std::move(strangers), std::min(most, room()),
                                     static_cast<Label>(clusters.size()));
  std::vector<Posterior> fitted(added.size());
  parallel_each(static_cast<int>(added.size()), [&](int index) {
    job.check();
    fitted[index] = SpectrumFit(*prior_, light(), added[index].spectrum).solve();
  });
  clusters.insert(clusters.end(), added.begin(), added.end());
  std::ranges::move(fitted, std::back_inserter(known_->fit.posteriors));
  return !added.empty();
}

void LiveMethod::complete_maps() {
  maps_.resize(clusters().size());
  if (std::ranges::count(maps_, nullptr) == 0) return;
  parallel_each(static_cast<int>(maps_.size()), [&](int index) {
    if (!maps_[index]) {
      maps_[index] = std::make_shared<LocalMap>(clusters()[index], posteriors()[index], *prior_, light(),
                                                scene_.subspace, completion_);
    }
  });
}

std::shared_ptr<const Estimate> LiveMethod::estimate(double squared_phase_error) {
  Cube spare = last_.use_count() == 1 ? last_->recycle() : Cube();
  last_.reset();
  const SharedError shared{known_ ? known_->fit.lamp_variance : Vector::Zero(prior_->bands()), squared_phase_error};
  last_ = std::make_shared<Estimate>(scene_, codebook_, maps_, completion_, shared, std::move(spare));
  return last_;
}

}  // namespace spi
