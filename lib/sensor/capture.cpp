#include "sensor/capture.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "io/image_file.hpp"
#include "io/sequence.hpp"
#include "numeric/rows.hpp"
#include "sensor/counts.hpp"

namespace spi {
namespace {

/// `read` gives a file's format, and its values in a cube that it may reshape.
Capture average(const std::vector<NumberedFile>& files, const Job& job,
                const std::function<Format(const Path&, Cube&)>& read) {
  Capture capture;
  Cube next;
  for (const auto& file : files) {
    job.check();
    auto& sum = capture.mean;
    const auto format = read(file.path, capture.count == 0 ? sum : next);
    if (capture.count++ == 0) {
      capture.format = format;
      continue;
    }
    if (next.count != sum.count || next.height != sum.height || next.width != sum.width) {
      throw Error(Fault::reading, file.path.string(), " differs in size from ", files.front().path.string(),
                  ", so they cannot be averaged. Move one away.");
    }
    const float share = 1.0F / static_cast<float>(capture.count);
    parallel_for(sum.count * sum.height, 64, [&](int begin, int end) {
      for (int row = begin; row < end; ++row)
        combine_rows(sum.row(0, row), 1 - share, next.row(0, row), share, sum.row(0, row), sum.width);
    });
  }
  return capture;
}

}  // namespace

Capture average_frames(const std::string& location, const Levels& levels, const Job& job) {
  auto capture = average(list_files(location, image_extensions), job, [&](const Path& path, Cube& values) {
    const StoredFrame frame(open_image(path));
    const auto& own = frame.format.levels;
    if (own.bit_depth && levels.bit_depth && own.bit_depth != levels.bit_depth) {
      throw Error(Fault::reading, path.string(), " was recorded with ", *own.bit_depth, " bits, but ",
                  *levels.bit_depth, " are in use. Capture it again in the same pixel format.");
    }
    const auto scale = about_file(path, [&] {
      check_raw(frame.format);
      return scale_of(frame, first_stated({levels, own}));
    });
    values.reshape(1, frame.format.height, frame.format.width);
    parallel_for(values.height, 64, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) read_sound_counts(frame, y, scale, values.row(0, y));
    });
    return frame.format;
  });
  const auto& mean = capture.mean;
  const auto clipped = std::count_if(mean.data, mean.data + mean.size(), [](float value) { return std::isnan(value); });
  capture.clipped_share = static_cast<double>(clipped) / static_cast<double>(mean.size());
  return capture;
}

Capture average_cubes(const std::string& location, const CubeHints& hints, const Job& job) {
  return average(list_files(location, cube_extensions), job, [&](const Path& path, Cube& values) {
    const auto file = open_cube(path, hints);
    values.reshape(file.format.planes(), file.format.height, file.format.width);
    file.read(values);
    return file.format;
  });
}

Capture average_files(const std::string& location, const Levels& levels) {
  const bool frames = is_picture(list_files(location, picture_and_cube_extensions()).front().path);
  return frames ? average_frames(location, levels) : average_cubes(location, {});
}

StoredFrame read_as_cube(const Path& path) {
  if (!is_picture(path)) {
    const auto file = open_cube(path);
    return StoredFrame({file.format, [&](Frame& frame) { file.read(frame.cube()); }, file.stamp});
  }
  const StoredFrame picture(open_image(path));
  const auto& layout = layout_of(picture.format.pixels);
  StoredFrame cube(cube_from(picture.format, Media::spectral, 1, std::min(layout.samples, 3)));
  const auto scale = scale_of(picture, picture.format.levels);
  std::vector<float> samples(static_cast<std::size_t>(cube.format.width) * layout.samples);
  for (int y = 0; y < cube.format.height; ++y) {
    read_counts(picture, y, scale, samples.data());
    for (int band = 0; band < cube.format.bands; ++band) {
      for (int x = 0; x < cube.format.width; ++x)
        cube.cube().row(band, y)[x] = samples[x * layout.samples + layout.rgb[band]];
    }
  }
  return cube;
}

}  // namespace spi
