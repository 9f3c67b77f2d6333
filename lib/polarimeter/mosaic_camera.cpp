#include "polarimeter/mosaic_camera.hpp"

namespace spi {
namespace {

bool has_color(const Format& frames) { return !frames.color.empty() && frames.color != "mono"; }

/// The options win, then the stream, which knows the camera's offsets and flips, then the instrument.
MosaicPattern pattern_for(const Format& frames, const Instrument& instrument, const MosaicOptions& options) {
  check_raw(frames);
  if (instrument.lenslets || instrument.spectrograph) {
    throw Error(Fault::settings, "The instrument has [", instrument.lenslets ? "lenslets" : "spectrograph",
                "], so its frames are no polarizer mosaic. Use remap instead of polardemosaic.");
  }
  const auto sensor = instrument.mosaic.value_or(MosaicPattern());
  // A camera's own word on its pattern rests on its being Sony's; a calibration has measured it.
  const bool stream_knows = !frames.pattern.empty() && !instrument.pixel_file;
  const auto pattern = MosaicPattern::parse(!options.pattern.empty() ? options.pattern
                                            : stream_knows           ? frames.pattern
                                                                     : sensor.pattern_text(),
                                            !options.color.empty() ? options.color
                                            : has_color(frames)    ? frames.color
                                                                   : sensor.color_text());
  if (options.pattern.empty() || (pattern.colors && options.color.empty())) {
    const auto* way_out = pattern.colors ? "If they were only cropped, give pattern= and color= as they now are."
                                         : "If they were only cropped, give pattern= as it now is.";
    check_unscaled(frames, way_out);
    auto as_described = frames;
    as_described.sensor_size = instrument.sensor.value_or(Sensor()).size;
    if (frames.pattern.empty()) check_unscaled(as_described, way_out);
  }
  const bool disputed = pattern.angles != sensor.angles ||
                        (options.pattern.empty() && !frames.pattern.empty() && frames.pattern != sensor.pattern_text());
  if (instrument.pixel_file && disputed) {
    throw Error(
        Fault::settings, "The pixels were calibrated with the pattern ", sensor.pattern_text(),
        ", but these frames are said to have ", options.pattern.empty() ? frames.pattern : options.pattern,
        ". Set the camera's region and flips as they were, or calibrate again. If nothing has changed, set pattern=",
        sensor.pattern_text(), ".");
  }
  return pattern;
}

}  // namespace

MosaicCamera::MosaicCamera(const Format& frames, const Instrument& instrument, const MosaicOptions& options,
                           const Levels& levels, const ReferenceFiles& files, const Job& job)
    : pattern_(pattern_for(frames, instrument, options)),
      demosaicer_(pattern_, options.method),
      levels_(levels),
      output_(demosaicer_.output_for(frames)),
      watch_for_color_(!pattern_.colors && options.color.empty()),
      ignores_color_(has_color(frames) && !pattern_.colors) {
  output_.instrument = text_of(instrument);
  if (!files.any() && !instrument.pixel_file) return;
  std::optional<PixelModel> model;
  if (const auto& file = instrument.pixel_file) {
    model = PixelModel::read(file->path, file->checksum, frames.width, frames.height);
    output_.set_note("pixels calibrated");
  }
  auto references = References::for_frames(files, frames, levels, pattern_.period(), job);
  references.state_provenance(output_);
  correction_.emplace(pattern_, std::move(references), model ? &*model : nullptr);
}

void MosaicCamera::demosaic(const Frame& frame, CubeSpan stokes) const {
  if (watch_for_color_ && looks_like_color(frame)) {
    throw Error(
        Fault::stream,
        "This frame shows the 4x4 cells of a color sensor, and read as mono it would give false polarization. "
        "Set color=rggb for Sony's color sensor, or color=mono if it really is mono; gst-spi takes it as --color.");
  }
  demosaicer_.demosaic(frame, scale_of(frame, levels_), correction_ ? &*correction_ : nullptr, stokes);
}

}  // namespace spi
