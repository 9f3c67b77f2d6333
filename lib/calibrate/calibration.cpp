#include "calibrate/calibration.hpp"

#include <iomanip>

#include "base/text.hpp"
#include "instrument/editing.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi {

Capture Bench::read(const std::string& location) {
  auto capture = average_files(location, levels);
  auto& mean = capture.mean;
  // A few are hot pixels. A clipped line would be some hundreds.
  if (capture.clipped_share > 3e-4 && capture.clipped_share * static_cast<double>(mean.size()) > 20 &&
      capture.clipped_share > 2 * (dark ? dark->clipped_share : 0)) {
    throw Error(Fault::reading, location, " is overexposed: ", std::setprecision(2), 100 * capture.clipped_share,
                "% of it is clipped. Capture it again with less light.");
  }
  if (dark) {
    if (dark->mean.count != mean.count || dark->mean.width != mean.width || dark->mean.height != mean.height)
      throw Error(Fault::reading, location, " differs in size from the dark. Capture both with the same settings.");
    Eigen::ArrayXf::Map(mean.data, mean.size()) -= Eigen::ArrayXf::Map(dark->mean.data, mean.size());
  }
  simulated = simulated || capture.format.provenance.simulated;
  if (capture.format.media != Media::video) return capture;
  const std::array size{mean.width, mean.height};
  if (const auto known = instrument.sensor.value_or(Sensor()).size; !known) {
    instrument = with_sensor_size(instrument, size);
  } else if (*known != size) {
    throw Error(Fault::reading, location, " is ", size[0], "x", size[1],
                ", but the instrument's sensor or the captures before it are ", (*known)[0], "x", (*known)[1],
                ". Capture whole frames, or correct [sensor].");
  }
  return capture;
}

Capture Bench::read_frames(const std::string& location) {
  auto capture = read(location);
  if (capture.format.media != Media::video)
    throw Error(Fault::reading, location, " is a cube. This step needs the sensor's raw frames.");
  return capture;
}

Labeled parse_labeled(const std::string& argument) {
  const auto equals = argument.find('=');
  std::error_code ignored;
  if (equals != std::string::npos && !std::filesystem::exists(argument, ignored))
    return {argument.substr(0, equals), argument.substr(equals + 1)};
  const auto path = argument.ends_with('/') ? Path(argument).parent_path() : Path(argument);
  return {(is_directory(path, ignored) ? path.filename() : path.stem()).string(), argument};
}

void complete_bands(Calibration& calibration) {
  auto& instrument = calibration.instrument;
  if (!instrument.lenslets || !instrument.filter) return;
  if (!instrument.bands) {
    const auto [first, last] = std::ranges::minmax(instrument.filter->nm);
    const auto corners = corners_of(*instrument.lenslets, sensor_size(instrument));
    const auto [width, height] = sensor_size(instrument);
    // What all rows of the scene are seen at.
    double low = first;
    double high = last;
    std::ptrdiff_t count = std::ssize(corners);
    auto filter = *instrument.filter;
    filter.sensor = {width, height};
    const int side = instrument.lenslets->subimage_px;
    for (int y = 0; y < side; ++y) {
      std::vector<double> nm;
      for (const auto& [left, top] : corners) {
        if (top + y >= 0 && top + y <= height - 1 && left + side / 2.0 >= 0 && left + side / 2.0 < width)
          nm.push_back(filter.nm_at(top + y));
      }
      if (nm.size() < 2) return;
      const double half_step = (std::ranges::max(nm) - std::ranges::min(nm)) / static_cast<double>(2 * nm.size() - 2);
      low = std::max(low, std::ranges::min(nm) - half_step);
      high = std::min(high, std::ranges::max(nm) + half_step);
      count = std::min(count, std::ssize(nm));
    }
    instrument.bands = {std::ceil(low), std::floor(high), static_cast<int>(count)};
    instrument = checked(instrument);
    calibration.report += cat("Added [bands]: ", count, " from ", std::ceil(low), " to ", std::floor(high), " nm.\n");
  }
  try {
    plan_strips(LensletCamera(instrument));
  } catch (const Error& error) {
    calibration.report += cat("remap will refuse this instrument as it is. ", error.what(), "\n");
  }
}

}  // namespace spi
