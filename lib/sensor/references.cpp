#include "sensor/references.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "numeric/matrix.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double most_clipped = 0.01;

float median_of(float a, float b, float c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }

/// Calls `judge(at, median)` for each value, with the median of the 3×3 like ones around it.
template <class Judge>
void against_neighbours(CubeView values, int period, const Judge& judge) {
  const int width = values.width;
  const auto beside = [period](int at, int step, int size) {
    // At an edge, the second neighbour on the other side stands in.
    for (const int place : {at + step * period, at - 2 * step * period}) {
      if (place >= 0 && place < size) return place;
    }
    return at;
  };
  parallel_for(values.count * values.height, 64, [&](int begin, int end) {
    std::vector<float> columns(width);
    const auto known = [](float value) { return std::isnan(value) ? 0 : value; };
    for (int row = begin; row < end; ++row) {
      const int plane = row / values.height;
      const int y = row % values.height;
      const float* above = values.row(plane, beside(y, -1, values.height));
      const float* own = values.row(plane, y);
      const float* below = values.row(plane, beside(y, 1, values.height));
      for (int x = 0; x < width; ++x) columns[x] = median_of(known(above[x]), known(own[x]), known(below[x]));
      for (int x = 0; x < width; ++x)
        judge(own + x - values.data,
              median_of(columns[beside(x, -1, width)], columns[x], columns[beside(x, 1, width)]));
    }
  });
}

/// How far like neighbours usually differ.
float scatter_of(CubeView values, int period) {
  std::vector<float> differences;
  for (std::ptrdiff_t at = period; at < values.size(); at += (values.size() / 20011) | 1)
    differences.push_back(std::abs(values.data[at] - values.data[at - period]));
  return quantile(differences, 0.9) / 2.3F;
}

Cube filled(const Format& format, float value) {
  Cube cube(format.media == Media::video ? 1 : format.planes(), format.height, format.width);
  std::fill_n(cube.data, cube.size(), value);
  return cube;
}

Cube spread_over(const Format& format, Cube given) {
  if (given.height == format.height && given.width == format.width) return given;
  Cube cube(given.count, format.height, format.width);
  for (int plane = 0; plane < cube.count; ++plane) {
    const Eigen::RowVectorXf line = Weights::Map(given.plane(plane), given.height, given.width).colwise().mean();
    Weights::Map(cube.plane(plane), cube.height, cube.width) = line.replicate(cube.height, cube.width / given.width);
  }
  return cube;
}

}  // namespace

References::References(const ReferenceFiles& files, const Format& format, int period,
                       const std::function<Cube(const std::string&, std::string_view)>& read)
    : dark(files.dark.empty() ? filled(format, 0) : read(files.dark, "dark")),
      white(files.white.empty() ? filled(format, 1) : read(files.white, "white")),
      has_dark_(!files.dark.empty()),
      has_white_(!files.white.empty()) {
  const bool frames = format.media == Media::video;
  // Of a Stokes cube, S0 alone tells the level and the defects.
  const auto darkness = dark.slice(0, format.bands);
  const auto light = white.slice(0, format.bands);
  if (has_white_) Eigen::ArrayXf::Map(light.data, light.size()) -= Eigen::ArrayXf::Map(dark.data, light.size());
  const float level = sampled_quantile(light.data, light.size(), 0.95);
  const float scatter = scatter_of(darkness, period);
  const bool pictures = light.area() >= 16;  // a few spectra have no neighbours to be judged by
  if (has_white_ && !(level > (frames ? std::max(10 * scatter, 0.005F) : 0))) {
    throw Error(Fault::settings, "white=", files.white, " is hardly brighter than ", has_dark_ ? "the dark" : "black",
                ". Check that the two are not swapped, or expose the white for longer.");
  }
  std::vector<std::uint8_t> bad(light.size());
  const float hot =
      std::max(10 * scatter,
               has_white_ || frames ? 0.02F * level : 0.2F * std::abs(sampled_quantile(dark.data, light.size(), 0.5)));
  if (has_dark_) {
    against_neighbours(darkness, period, [&](std::ptrdiff_t at, float median) {
      bad[at] = !std::isfinite(dark.data[at]) || (pictures && dark.data[at] - median > hot);
    });
  }
  if (has_white_) {
    against_neighbours(light, period, [&](std::ptrdiff_t at, float median) {
      bad[at] |=
          !(light.data[at] > std::max(pictures ? 0.5F * median : 0, 1e-3F * level)) || std::isinf(light.data[at]);
    });
  }
  for (std::ptrdiff_t at = 0; at < light.size(); ++at) light.data[at] = bad[at] != 0 ? not_a_number : light.data[at];
  for (int component = 1; component < format.components; ++component)
    std::copy_n(light.data, light.size(), white.plane(component * format.bands));
  exclude(white);
  // Far below a reference's own noise. Cubes are read from files, where 16 bits more cost little.
  tolerance_ = frames ? 3e-4F : 0;
}

References References::for_frames(const ReferenceFiles& files, const Format& frames, const Levels& levels, int period,
                                  const Job& job) {
  return {files, frames, period, [&](const std::string& location, std::string_view property) {
            auto capture = average_frames(location, levels, job);
            const auto describe = [](const Format& format) {
              return cat(format.width, "x", format.height, " in ", 8 * layout_of(format.pixels).sample_bytes, " bits");
            };
            if (describe(capture.format) != describe(frames)) {
              throw Error(Fault::settings, property, "=", location, " is ", describe(capture.format),
                          ", but the frames are ", describe(frames), ". Capture it with the same camera settings.");
            }
            if (capture.clipped_share > most_clipped) {
              throw Error(Fault::settings, property, "=", location,
                          " is overexposed: ", std::lround(100 * capture.clipped_share),
                          "% of it is clipped. Capture it with less light.");
            }
            return std::move(capture.mean);
          }};
}

References References::for_cubes(const ReferenceFiles& files, const Format& cube, const CubeHints& hints,
                                 const Job& job) {
  if (cube.quantity != "intensity" || cube.provenance.white_referenced ||
      (!files.dark.empty() && cube.provenance.dark_subtracted)) {
    throw Error(Fault::settings, "This cube ",
                cube.quantity != "intensity" ? "holds no light" : "is referenced already",
                ". Leave out dark= and white=.");
  }
  return {files, cube, 1, [&](const std::string& location, std::string_view property) {
            auto capture = average_cubes(location, hints, job);
            const auto& own = capture.format;
            const auto near = [](double first, double second) { return std::abs(first - second) < 0.05; };
            if (own.planes() != cube.planes() || (own.width != cube.width && own.width != 1) ||
                (!own.wavelengths.empty() && !cube.wavelengths.empty() &&
                 !std::ranges::equal(own.wavelengths, cube.wavelengths, near))) {
              throw Error(Fault::settings, property, "=", location,
                          " has other bands or another width than the cube: ", own.planes(), " planes of ", own.width,
                          " against ", cube.planes(), " of ", cube.width,
                          ". Capture it with the same settings, and check its wavelengths.");
            }
            return spread_over(cube, std::move(capture.mean));
          }};
}

void References::exclude(CubeView map) {
  defects = Defects(white.count * white.height);
  parallel_for(white.count * white.height, 64, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      float* values = white.row(0, row);
      for (int x = 0; x < white.width; ++x) {
        if (std::isfinite(values[x] + map.row(0, row)[x])) continue;
        values[x] = not_a_number;
        defects.add(row, x);
      }
    }
  });
}

PackedMaps References::pack(const float* dark_values, const float* white_values, int length) const {
  const Eigen::ArrayXf gains = Eigen::ArrayXf::Map(white_values, length).inverse();
  const Eigen::ArrayXf offsets = -Eigen::ArrayXf::Map(dark_values, length) * gains;
  return {offsets.data(),
          gains.data(),
          length,
          {tolerance_, tolerance_ * std::abs(sampled_quantile(gains.data(), length, 0.5, 31))}};
}

std::vector<PackedMaps> References::packed_rows() const {
  std::vector<PackedMaps> rows(static_cast<std::size_t>(white.count) * white.height);
  parallel_for(static_cast<int>(rows.size()), 32, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) rows[row] = pack(dark.row(0, row), white.row(0, row), white.width);
  });
  return rows;
}

void References::state_provenance(Format& output) const {
  if (has_dark_) output.mark(&Provenance::dark_subtracted);
  if (has_white_) output.mark(&Provenance::white_referenced);
}

}  // namespace spi
