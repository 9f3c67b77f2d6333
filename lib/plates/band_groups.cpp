#include "plates/band_groups.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "numeric/rows.hpp"

namespace spi {
namespace {

constexpr int comfortable_count = 256;
constexpr double groups_to_a_fringe = 3;

using Plane = Eigen::Map<Eigen::ArrayXf>;
using ConstPlane = Eigen::Map<const Eigen::ArrayXf>;

}  // namespace

BandGroups::BandGroups(const Bands& bands, const Modulator& modulator, const std::vector<bool>& empty)
    : bands_(bands), empty_(empty) {
  std::vector<int> order(bands.count());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int band) { return empty[band]; });
  const auto size = ceil_div<std::size_t>(order.size(), comfortable_count);
  std::ranges::stable_sort(order, {}, [&](int band) { return bands.nm[band]; });
  for (const int band : order) {
    const bool joins = !groups_.empty() && groups_.back().size() < size &&
                       (bands.nm[band] - bands.nm[groups_.back().front()]) *
                               modulator.fringe_frequency(bands.nm[band]) * groups_to_a_fringe <
                           1;
    if (!joins) groups_.emplace_back();
    groups_.back().push_back(band);
  }
  if (trivial()) std::ranges::sort(groups_);
}

int BandGroups::largest() const {
  return static_cast<int>(std::ranges::max(groups_, {}, &std::vector<int>::size).size());
}

Matrix BandGroups::mean_of(const Matrix& per_band) const {
  Matrix means(count(), per_band.cols());
  for (int group = 0; group < count(); ++group)
    means.row(group) = per_band(groups_[group], Eigen::seq(0, per_band.cols() - 1)).colwise().mean();
  return means;
}

std::vector<int> BandGroups::group_of_each_band() const {
  std::vector<int> groups(bands_.count(), -1);
  for (int group = 0; group < count(); ++group) {
    for (const int band : groups_[group]) groups[band] = group;
  }
  return groups;
}

void BandGroups::bin(CubeView readings, CubeSpan binned) const {
  parallel_each(count(), [&](int group) {
    Plane sum(binned.plane(group), binned.area());
    sum.setZero();
    for (const int band : groups_[group])
      sum += ConstPlane(readings.plane(band), readings.area()) / static_cast<float>(groups_[group].size());
  });
}

void BandGroups::refine(CubeView coarse, CubeView readings, const Modulator& modulator, bool each_pixel,
                        CubeSpan stokes) const {
  const Vector centers = nm();
  const Weights rows = modulator.measurement_matrix(bands_).cast<float>();
  const auto area = static_cast<int>(stokes.area());
  parallel_each(readings.count, [&](int band) {
    const int above = std::clamp(
        static_cast<int>(std::upper_bound(centers.begin(), centers.end(), bands_.nm[band]) - centers.begin()), 1,
        count() - 1);
    const double gap = centers[above] - centers[above - 1];
    const auto share =
        static_cast<float>(gap > 0 ? std::clamp((bands_.nm[band] - centers[above - 1]) / gap, 0.0, 1.0) : 0);
    const auto plane = [&](int component) { return Plane(stokes.plane(component * readings.count + band), area); };
    Eigen::ArrayXf predicted = Eigen::ArrayXf::Zero(area);
    for (int component = 0; component < 4; ++component) {
      combine_rows(coarse.plane(component * count() + above - 1), 1 - share, coarse.plane(component * count() + above),
                   share, plane(component).data(), area);
      predicted += rows(band, component) * plane(component);
    }
    Eigen::ArrayXf missed = (ConstPlane(readings.plane(band), area) - predicted) * predicted;
    // Where the modulator nulls a band, its reading says little of the brightness.
    Eigen::ArrayXf weight = predicted.square() + (0.15F * rows(band, 0) * plane(0)).square() + 1e-37F;
    if (!each_pixel) {
      weight.setConstant(missed.isFinite().select(weight, 0).sum() + 1e-37F);
      missed.setConstant(missed.isFinite().select(missed, 0).sum());
    }
    if (empty_[band]) missed.setConstant(not_a_number);
    // Never negative, so that a physical state stays one.
    const Eigen::ArrayXf gain = (missed < -weight).select(0, 1 + missed / weight);
    for (int component = 0; component < 4; ++component) plane(component) *= gain;
  });
}

}  // namespace spi
