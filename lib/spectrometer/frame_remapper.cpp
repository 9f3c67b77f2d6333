#include "spectrometer/frame_remapper.hpp"

#include "base/parallel.hpp"
#include "prior/white_polarization.hpp"

namespace spi {

FrameRemapper::FrameRemapper(const Format& frames, const Instrument& instrument, const Levels& levels,
                             const ReferenceFiles& files, const Job& job)
    : levels_(levels) {
  check_raw(frames);
  check_unscaled(frames, "Give remap the sensor's whole frames.");
  if (instrument.mosaic && !instrument.lenslets && !instrument.spectrograph) {
    throw Error(Fault::settings,
                "The instrument has a polarizer mosaic and no [lenslets]. Use polardemosaic instead of remap.");
  }
  const Spectrometer spectrometer(instrument);
  if (const auto [width, height] = spectrometer.dispersion.sensor; frames.width != width || frames.height != height) {
    throw Error(Fault::stream, "The frames are ", frames.width, "x", frames.height,
                ", but the instrument's [sensor] is ", width, "x", height,
                ". Name the right instrument, or turn off the camera's cropping and binning.");
  }
  output_ = spectrometer.cube_format(frames);
  output_.instrument = text_of(instrument);
  output_.provenance.remapped_by = spectrometer.lenslets ? Remapping::lenslets : Remapping::slit;
  std::optional<References> references;
  if (files.any()) {
    references.emplace(References::for_frames(files, frames, levels, 1, job));
    references->state_provenance(output_);
    if (references->has_white()) weigh_white(*references, spectrometer, instrument, job);
    for (const auto& box : spectrometer.boxes_seeing(spectrometer.field)) {
      for (int y = box.y; y < box.y + box.height; ++y) {
        for (const auto& [begin, end] : references->defects.of(y))
          defects += std::max(0, std::min(end, box.x + box.width) - std::max(begin, box.x));
      }
    }
  }
  const References* given = references ? &*references : nullptr;
  if (spectrometer.lenslets) remapper_.emplace(LensletRemapper(*spectrometer.lenslets, given));
  if (!spectrometer.lenslets) remapper_.emplace(SlitRemapper(spectrometer.dispersion, spectrometer.bands.nm, given));
}

/// Takes the white's own fringes out of it while each sensor row still has its own wavelength. Without a modulator that
/// is left to the reconstructor, which gets the white's spectrum for it.
void FrameRemapper::weigh_white(References& references, const Spectrometer& spectrometer, const Instrument& instrument,
                                const Job& job) {
  const auto& dispersion = spectrometer.dispersion;
  auto& white = references.white;
  const auto [places, values] =
      spectrum_of(white, dispersion, spectrometer.boxes_seeing(spectrometer.field), spectrometer.natural_bin());
  const Vector spectrum = values.array().isFinite().select(values, 0);
  const std::vector nodes(places.begin(), places.end());
  if (!instrument.modulator) {
    for (const double nm : spectrometer.bands.nm)
      output_.white.push_back(std::max(0.0, interpolate(nodes, spectrum, dispersion.place_at(nm))));
    return;
  }
  Vector nm = places.unaryExpr([&](double place) { return dispersion.nm_at(place); });
  // Measured rows end where the bands do.
  if (instrument.modulator->measured)
    nm = nm.cwiseMax(spectrometer.bands.nm.minCoeff()).cwiseMin(spectrometer.bands.nm.maxCoeff());
  const WhitePolarization polarization(*instrument.modulator, dispersion.bands_at(nm), spectrum, job);
  doubtful_white = polarization.doubtful;
  constexpr int finer = 8;
  std::vector<float> gains(static_cast<std::size_t>(finer) * dispersion.length());
  for (int at = 0; at < std::ssize(gains); ++at)
    gains[at] =
        static_cast<float>(1 / std::max(1e-4, interpolate(nodes, polarization.readings, (at + 0.5) / finer - 0.5)));
  parallel_each(white.height, [&](int y) {
    for (int x = 0; x < white.width; ++x) {
      const double at = (dispersion.place_of(x, y) + 0.5) * finer;
      white.row(0, y)[x] *= gains[static_cast<std::size_t>(std::clamp(at, 0.0, static_cast<double>(gains.size() - 1)))];
    }
  });
}

void FrameRemapper::remap(const Frame& frame, CubeSpan cube) const {
  std::visit([&](const auto& remapper) { remapper.remap(frame, scale_of(frame, levels_), cube); }, *remapper_);
}

}  // namespace spi
