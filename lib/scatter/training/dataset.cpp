#include "scatter/training/dataset.hpp"

#include "base/error.hpp"
#include "base/job.hpp"
#include "io/image_file.hpp"
#include "io/stored_frame.hpp"
#include "polarimeter/mosaic_camera.hpp"
#include "scatter/tsmpn/rig.hpp"
#include "sensor/capture.hpp"

namespace spi {
namespace {

StoredFrame read_stokes(const Path& path, const TrainingOptions& options) {
  if (!is_picture(path)) {
    auto cube = read_as_cube(path);
    if (cube.format.media != Media::stokes) throw Error(Fault::stream, "It is neither a raw mosaic nor a Stokes cube.");
    return cube;
  }
  const StoredFrame raw(open_image(path));
  Levels stated{{}, options.black_level};
  if (options.bit_depth > 0) stated.bit_depth = options.bit_depth;
  const MosaicCamera camera(raw.format, load_instrument("", raw.format.instrument), {options.pattern, options.color},
                            first_stated({stated, raw.format.levels}), {}, {});
  StoredFrame stokes(camera.output());
  camera.demosaic(raw, stokes.cube());
  return stokes;
}

}  // namespace

at::Tensor read_clear(const Path& path) {
  const auto picture = read_as_cube(path);
  return tensor_of(picture.cube(), picture.format.components)
      .narrow(1, 0, 1)
      .mean(0, true)
      .nan_to_num(0, 1, 0)
      .clamp(0, 1);
}

Dataset read_dataset(const TrainingOptions& options, int resolution, double reduction, int zoom,
                     const std::stop_token& stop) {
  const Path folder = options.folder;
  Dataset dataset;
  std::vector<at::Tensor> scattered;
  std::vector<at::Tensor> clear;
  for (const auto& [first, second] : pair_files(folder / "scattered", folder / "clear")) {
    Job{stop}.check();
    try {
      const auto stokes = read_stokes(first, options);
      const auto& format = stokes.format;
      if (scattered.empty())
        dataset = {{},
                   {},
                   format.width,
                   format.height,
                   reduction > 0 ? reduction : std::max(1.0, 1.0 * std::max(format.width, format.height) / resolution)};
      if (format.width != dataset.width || format.height != dataset.height) {
        throw Error(Fault::stream, "It is ", format.width, "x", format.height, ", and the frames before it are ",
                    dataset.width, "x", dataset.height, ".");
      }
      const auto truth = read_clear(second);
      if (std::abs(static_cast<double>(truth.size(3) * format.height) /
                       static_cast<double>(truth.size(2) * format.width) -
                   1) > 0.02) {
        throw Error(Fault::stream, "Its partner has another shape, so the two cannot show the same field.");
      }
      const auto small = scattered.emplace_back(
          reduced(tensor_of(stokes.cube(), format.components).narrow(1, 0, 3), dataset.reduction).mean(0, true));
      const std::array size{small.size(2) * zoom, small.size(3) * zoom};
      clear.push_back(truth.size(3) > size[1] ? at::adaptive_avg_pool2d(truth, size)
                                              : resized(truth, size[0], size[1]));
      dataset.clear_files.push_back(second);
      dataset.simulated = dataset.simulated && format.provenance.simulated;
    } catch (const Error& error) {
      throw Error(error.fault(), first.string(), ": ", error.what());
    }
  }
  dataset.pairs = {at::cat(scattered), at::cat(clear)};
  return dataset;
}

}  // namespace spi
