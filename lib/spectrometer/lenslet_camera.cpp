#include "spectrometer/lenslet_camera.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

/// The scene columns at which some lenslet enters or leaves the sensor.
std::vector<int> column_breaks(const LensletCamera& camera) {
  std::set<int> breaks{0, camera.side};
  for (const auto& [x, y] : camera.corners) {
    breaks.insert(static_cast<int>(std::clamp<double>(std::ceil(-x), 0, camera.side)));
    breaks.insert(static_cast<int>(std::clamp<double>(std::floor(camera.width - 1 - x) + 1, 0, camera.side)));
  }
  return {breaks.begin(), breaks.end()};
}

/// Samples of nearly one wavelength act as one node, or the cubic through them would amplify their noise.
struct Nodes {
  std::vector<double> nm;
  std::vector<int> first_sample{0};
  double step = 0;

  explicit Nodes(const Vector& samples) {
    const auto count = static_cast<int>(samples.size());
    const double near = count > 1 ? 0.3 * (samples[count - 1] - samples[0]) / (count - 1) : 0;
    std::vector<double> gaps;
    for (int sample = 1; sample <= count; ++sample) {
      if (sample < count && samples[sample] - samples[sample - 1] <= near) continue;
      nm.push_back(samples.segment(first_sample.back(), sample - first_sample.back()).mean());
      first_sample.push_back(sample);
      if (nm.size() > 1) gaps.push_back(nm.back() - nm[nm.size() - 2]);
    }
    step = quantile(gaps, 0.9);
  }

  std::vector<Tap> taps_for(double center) const {
    std::vector<Tap> taps;
    if (std::ranges::none_of(nm, [&](double node) { return std::abs(node - center) <= 1.6 * step; })) return taps;
    for (const auto& [node, weight] : cubic_taps(nm, center)) {
      const int begin = first_sample[node];
      const int end = first_sample[node + 1];
      for (int sample = begin; sample < end; ++sample) taps.push_back({sample, weight / (end - begin)});
    }
    return taps;
  }
};

Strip plan_strip(const LensletCamera& camera, int y, int x_begin, int x_end) {
  Strip strip{y, x_begin, x_end, {}, {}, {}};
  for (int lenslet = 0; lenslet < std::ssize(camera.corners); ++lenslet) {
    const auto [left, top] = camera.corners[lenslet];
    if (top + y >= 0 && top + y <= camera.height - 1 && left + x_begin >= 0 && left + x_begin <= camera.width - 1)
      strip.lenslets.push_back(lenslet);
  }
  const auto nm_of = [&](int lenslet) { return camera.nm_at(lenslet, y); };
  std::ranges::sort(strip.lenslets, {}, nm_of);
  strip.nm.resize(std::ssize(strip.lenslets));
  std::ranges::transform(strip.lenslets, strip.nm.data(), nm_of);
  const Nodes nodes(strip.nm);
  for (const double center : camera.centers_nm) strip.taps.push_back(nodes.taps_for(center));
  return strip;
}

}  // namespace

LensletCamera::LensletCamera(const Instrument& instrument) {
  const auto& lenslets = need(instrument, &Instrument::lenslets, "lenslets");
  const auto size = sensor_size(instrument);
  width = size[0];
  height = size[1];
  side = lenslets.subimage_px;
  filter = need(instrument, &Instrument::filter, "filter");
  filter.sensor = size;
  const auto& bands = need(instrument, &Instrument::bands, "bands");
  centers_nm = Vector::LinSpaced(bands.count, bands.first_nm, bands.last_nm);
  check_size(width, height, 1, "The instrument's sensor");
  check_size(side, side, bands.count, "The instrument's cube");

  corners = corners_of(lenslets, size);
}

std::vector<std::array<double, 2>> corners_of(const Lenslets& lenslets, std::array<int, 2> sensor) {
  std::vector<std::array<double, 2>> corners;
  const int side = lenslets.subimage_px;
  const auto center = lenslets.center_px.value_or(std::array{(sensor[0] - 1) / 2.0, (sensor[1] - 1) / 2.0});
  const double along = lenslets.pitch_px * std::cos(radians(lenslets.tilt_deg));
  const double across = lenslets.pitch_px * std::sin(radians(lenslets.tilt_deg));
  for (int row = 0; row < lenslets.rows; ++row) {
    for (int column = 0; column < lenslets.columns; ++column) {
      const double a = column - (lenslets.columns - 1) / 2.0;
      const double b = row - (lenslets.rows - 1) / 2.0;
      const auto offset = lenslets.offsets_px.empty() ? std::array{0.0, 0.0} : lenslets.offsets_px[corners.size()];
      corners.push_back({center[0] + a * along - b * across + offset[0] - (side - 1) / 2.0,
                         center[1] + a * across + b * along + offset[1] - (side - 1) / 2.0});
    }
  }
  return corners;
}

std::vector<Strip> plan_strips(const LensletCamera& camera) {
  const auto breaks = column_breaks(camera);
  std::vector<Strip> strips;
  for (int y = 0; y < camera.side; ++y) {
    for (std::size_t part = 1; part < breaks.size(); ++part) {
      const auto& strip = strips.emplace_back(plan_strip(camera, y, breaks[part - 1], breaks[part]));
      const auto missed = std::ranges::find_if(strip.taps, &std::vector<Tap>::empty);
      if (missed == strip.taps.end() || strip.x_begin > camera.side / 2 || strip.x_end <= camera.side / 2) continue;
      throw Error(Fault::settings, "No lenslet samples scene row ", y, " near the band at ",
                  camera.centers_nm[missed - strip.taps.begin()], " nm",
                  strip.lenslets.empty()
                      ? ""
                      : cat(": its samples lie from ", strip.nm.minCoeff(), " to ", strip.nm.maxCoeff(), " nm"),
                  ". Narrow the instrument's [bands], or check its [lenslets] and [filter].");
    }
  }
  return strips;
}

}  // namespace spi
