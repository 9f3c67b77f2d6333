// D. Arthur and S. Vassilvitskii, "k-means++: the advantages of careful seeding", Proc. SODA, 1027 (2007).
// T. F. Gonzalez, "Clustering to minimize the maximum intercluster distance", Theoretical Computer Science 38, 293
// (1985).
#include "demod/methods/codebook.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr int most_points = 12000;      // some tens for each cluster
constexpr int lloyd_rounds = 3;         // the clusters need only be typical, not the best
constexpr float finest_angle = 0.01F;   // radians; within it a linear map errs less than the optics' model
constexpr float bulk_noise_factor = 6;  // × the squared angle of noise; clusters that noise splits have biased means
constexpr float stranger_sigmas = 8;    // far, since the noise that denoising leaves is known only roughly
constexpr float reach_factor = 4;       // times the squared angle within which nine pixels in ten lie
constexpr std::size_t most_members = 4096;  // that are averaged; more would not lower the error

/// A dark pixel's direction is its noise's. Raising its brightness to this many times the noise takes it toward the
/// scene's mean.
constexpr float least_brightness = 3;

/// The squared angle that noise gives each of these pixels, if its chi-square is `chi_square`.
float noise_angle(const Scene& scene, int pixel, float squared_length, float chi_square) {
  return chi_square * scene.denoised_variance.data[pixel] / squared_length;
}

/// Some of a frame's pixels, to be clustered.
class Points {
 public:
  Points(const Scene& scene, const std::vector<int>& pixels, float reach, float chi_square)
      : squared_sines(Eigen::ArrayXf::Ones(std::ssize(pixels))),
        labels(pixels.size()),
        directions_(scene.denoised.count, pixels.size()),
        allowed_(pixels.size()) {
    for (int score = 0; score < directions_.rows(); ++score)
      directions_.row(score) = Eigen::RowVectorXf::Map(scene.denoised.plane(score), scene.denoised.area())(pixels);
    directions_.row(0) = directions_.row(0).cwiseMax(least_brightness);
    for (int point = 0; point < size(); ++point) {
      const float squared_length = directions_.col(point).squaredNorm() + std::numeric_limits<float>::min();
      allowed_[point] = reach + noise_angle(scene, pixels[point], squared_length, chi_square);
      directions_.col(point) /= std::sqrt(squared_length);
    }
  }

  int size() const { return static_cast<int>(allowed_.size()); }
  Eigen::ArrayXf excess() const { return (squared_sines - allowed_).max(0); }

  /// Each new center is the point that `choose` picks, for as long as any is unexplained.
  template <class Choose>
  Weights seed(int most, const Choose& choose) {
    Weights centers(most, directions_.rows());
    Eigen::ArrayXf cosines(size());
    int count = 0;
    for (; count < most && (count == 0 || (squared_sines > allowed_).any()); ++count) {
      centers.row(count) = directions_.col(choose(excess(), allowed_));
      mix(centers.row(count), {directions_.data(), size()}, {cosines.data(), size()}, size());
      squared_sines = squared_sines.min(1 - cosines.max(0).square());
    }
    return centers.topRows(count);
  }

  /// Lloyd's steps. A point stays out, with a label of -1, if no center comes nearer than `limits`.
  void settle(Weights& centers, const Eigen::ArrayXf& limits) {
    Eigen::ArrayXf lengths(size());
    for (int round = 0;; ++round) {
      constexpr int points_at_once = 1024;
      const CenterSearch search(centers);
      parallel_for(size(), points_at_once, [&](int begin, int end) {
        search.find({directions_.data() + begin, size()}, -1, end - begin, nullptr,
                    {&labels[begin], &squared_sines[begin], &lengths[begin]});
      });
      for (int point = 0; point < size(); ++point) {
        if (squared_sines[point] > limits[point]) labels[point] = -1;
      }
      if (round == lloyd_rounds) return;
      Weights sums = std::numeric_limits<float>::epsilon() * centers;  // so that one without points stays
      for (int point = 0; point < size(); ++point) {
        // A seed's own surroundings count most, so that no far stranger drags it off its target.
        if (labels[point] >= 0)
          sums.row(labels[point]) +=
              directions_.col(point) * (allowed_[point] / (allowed_[point] + squared_sines[point]));
      }
      centers = sums.rowwise().normalized();
    }
  }

  Eigen::ArrayXf squared_sines;
  std::vector<Label> labels;

 private:
  Weights directions_;
  Eigen::ArrayXf allowed_;
};

/// The mean of some pixels, which are listed row by row.
Cluster cluster_of(const Scene& scene, const Readings& readings, const std::vector<int>& members) {
  const auto cube = readings.cube;
  const auto& subspace = scene.subspace;
  Vector sum = Vector::Zero(cube.count);
  Vector scores = Vector::Zero(scene.denoised.count);
  // Pixels that the equalizer treats alike are summed first.
  Vector run = Vector::Zero(cube.count);
  const Weights* run_matrix = nullptr;
  const auto end_run = [&] {
    sum += run_matrix ? Vector((*run_matrix * run.cast<float>()).cast<double>()) : run;
    run.setZero();
  };
  double count = 0;
  for (std::size_t index = 0; index < members.size(); index += ceil_div(members.size(), most_members), ++count) {
    const int pixel = members[index];
    const auto* matrix = readings.equalizer.at(pixel % cube.width, pixel / cube.width);
    if (matrix != run_matrix) end_run();
    run_matrix = matrix;
    for (int band = 0; band < cube.count; ++band) run[band] += cube.plane(band)[pixel];
    for (int score = 0; score < scores.size(); ++score) scores[score] += scene.denoised.plane(score)[pixel];
  }
  end_run();
  scores[0] = std::max(scores[0], least_brightness * count);
  const Vector mean = sum / count;
  // Where too few pixels show the noise, it is taken for the shot noise of a well-filled sensor.
  constexpr double assumed_noise = 0.003;  // of the brightest reading
  Vector noise = subspace.noise_of(mean) / std::sqrt(subspace.noise_known ? count : 1);
  if (!subspace.noise_known)
    noise = noise.cwiseMax(assumed_noise * (mean.cwiseAbs() * mean.cwiseAbs().maxCoeff()).cwiseSqrt());
  return {{mean, noise}, subspace.noise.cwiseProduct(subspace.basis * scores), static_cast<double>(members.size())};
}

/// The clusters that have members, which are labeled from `first_label` on.
std::vector<Cluster> gather(const Scene& scene, const Readings& readings, std::vector<std::vector<int>> members,
                            Label first_label, std::vector<Label>& labels) {
  std::erase_if(members, [](const auto& pixels) { return pixels.empty(); });
  std::vector<Cluster> clusters(members.size());
  parallel_each(static_cast<int>(members.size()), [&](int index) {
    clusters[index] = cluster_of(scene, readings, members[index]);
    for (const int pixel : members[index]) labels[pixel] = first_label + index;
  });
  return clusters;
}

}  // namespace

float stranger_chi_square(int scores) {
  const auto freedom = static_cast<float>(scores);
  return freedom + stranger_sigmas * (std::sqrt(2 * freedom) + 2);
}

void Codebook::label_all(const Scene& scene, const Weights& centers) {
  const auto area = static_cast<int>(scene.denoised.area());
  labels.resize(area);
  squared_sines.resize(area);
  squared_lengths.resize(area);
  const CenterSearch search(centers);
  const int width = scene.denoised.width;
  constexpr int rows_at_once = 48;  // the first has no row above to guess from
  parallel_for(scene.denoised.height, rows_at_once, [&](int begin, int end) {
    for (int y = begin, at = begin * width; y < end; ++y, at += width) {
      search.find({scene.denoised.data + at, area}, least_brightness, width, y > begin ? &labels[at - width] : nullptr,
                  {&labels[at], &squared_sines[at], &squared_lengths[at]});
    }
  });
}

std::vector<Cluster> Codebook::survey(const Scene& scene, const Readings& readings, int most) {
  std::vector<int> valid;
  for (int pixel = 0; pixel < scene.variance.area(); ++pixel) {
    if (scene.valid(pixel)) valid.push_back(pixel);
  }
  if (valid.empty()) {
    label_all(scene, Weights::Identity(1, scene.denoised.count));
    return {};
  }
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same frame must give the same clusters
  std::vector<int> sample;
  std::ranges::sample(valid, std::back_inserter(sample), most_points, random);
  const auto freedom = static_cast<float>(scene.denoised.count);
  Points points(scene, sample, square(finest_angle), bulk_noise_factor * freedom);
  Weights centers = points.seed(most, [&](const Eigen::ArrayXf& excess, const Eigen::ArrayXf& /*allowed*/) {
    float left = excess.sum() * std::ldexp(static_cast<float>(random()), -32);
    int point = 0;
    while (point + 1 < excess.size() && (left -= excess[point]) >= 0) ++point;
    return point;
  });
  points.settle(centers, Eigen::ArrayXf::Ones(points.size()));
  const Eigen::ArrayXf excess = points.excess();
  reach_ = square(finest_angle) + reach_factor * sampled_quantile(excess.data(), excess.size(), 0.9);

  label_all(scene, centers);
  // Strangers are left to `admit`, so that none spoils a mean.
  const float chi_square = stranger_chi_square(scene.denoised.count);
  std::vector<std::vector<int>> members(centers.rows());
  for (const int pixel : valid) {
    if (squared_sines[pixel] <= reach_ + noise_angle(scene, pixel, squared_lengths[pixel], chi_square))
      members[labels[pixel]].push_back(pixel);
  }
  if (std::ranges::all_of(members, &std::vector<int>::empty)) members[0] = valid;
  return gather(scene, readings, std::move(members), 0, labels);
}

void Codebook::assign(const Scene& scene, const std::vector<Cluster>& clusters, float reach) {
  reach_ = reach;
  const Matrix projection = scene.subspace.projection();
  Weights centers = Weights::Identity(std::max<Index>(1, std::ssize(clusters)), projection.rows());
  for (Index index = 0; index < std::ssize(clusters); ++index) {
    // What lies outside this frame's subspace is not in the frame, so it counts toward every pixel's angle.
    const Vector& anchor = clusters[index].anchor;
    centers.row(index) = (projection * anchor / anchor.cwiseQuotient(scene.subspace.noise).norm()).cast<float>();
  }
  label_all(scene, centers);
}

std::vector<int> Codebook::strangers(const Scene& scene) const {
  const float chi_square = stranger_chi_square(scene.denoised.count);
  std::vector<int> pixels;
  for (int pixel = 0; pixel < squared_sines.size(); ++pixel) {
    if ((squared_sines[pixel] - reach_) * squared_lengths[pixel] > chi_square * scene.denoised_variance.data[pixel])
      pixels.push_back(pixel);
  }
  return pixels;
}

std::vector<Cluster> Codebook::admit(const Scene& scene, const Readings& readings, std::vector<int> strangers, int most,
                                     Label first_label) {
  if (strangers.empty() || most <= 0) return {};
  if (strangers.size() > most_points) {
    std::ranges::nth_element(strangers, strangers.begin() + most_points, std::greater(),
                             [&](int pixel) { return squared_sines[pixel]; });
    strangers.resize(most_points);
    std::ranges::sort(strangers);
  }
  Points points(scene, strangers, reach_, stranger_chi_square(scene.denoised.count));
  const Eigen::ArrayXf before = squared_sines(strangers);
  points.squared_sines = before;
  Weights centers = points.seed(most, [](const Eigen::ArrayXf& excess, const Eigen::ArrayXf& allowed) {
    Index point = 0;
    (excess / allowed).maxCoeff(&point);
    return point;
  });
  points.settle(centers, before);
  std::vector<std::vector<int>> members(centers.rows());
  for (int point = 0; point < points.size(); ++point) {
    if (points.labels[point] < 0) continue;
    members[points.labels[point]].push_back(strangers[point]);
    squared_sines[strangers[point]] = points.squared_sines[point];
  }
  return gather(scene, readings, std::move(members), first_label, labels);
}

}  // namespace spi
