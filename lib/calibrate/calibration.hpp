#pragma once

#include <functional>
#include <optional>

#include "instrument/instrument.hpp"
#include "sensor/capture.hpp"
#include "view/figure.hpp"

namespace spi {

/// What every step is given.
struct Bench {
  Instrument instrument;
  Levels levels;
  std::optional<Capture> dark;
  bool simulated = false;  // any of the captures

  /// A capture less the dark. Refuses one that is clipped, or of another size than those before it.
  Capture read(const std::string& location);
  /// The same, but it must be sensor frames.
  Capture read_frames(const std::string& location);
};

/// A capture, and what the user says was in front of the camera.
struct Labeled {
  std::string label;
  std::string location;
};

/// From arguments such as "45=d.png". A file or folder alone has its name as its label.
Labeled parse_labeled(const std::string& argument);

/// What every step gives.
struct Calibration {
  Instrument instrument;
  std::string report;
  Figure figure;
  /// Why the result must not be used, and what to capture instead; empty if it may.
  std::string objection = {};
  /// Writes what does not fit in the instrument file at this path, and returns the instrument that names it.
  std::function<std::string(const Path& output, bool overwrite)> write_companion = {};
};

Calibration calibrate_lenslets(Bench& bench, const std::string& flat, const std::string& texture);

/// `white`, if given, is a flat field.
Calibration calibrate_filter(Bench& bench, const std::vector<Labeled>& captures, const std::string& white);

/// With `field_points` above 0, it gives measured rows at so many points to a side instead of plates.
Calibration calibrate_modulator(Bench& bench, const std::vector<Labeled>& captures, int field_points);

Calibration calibrate_mosaic(Bench& bench, const std::vector<Labeled>& captures, const std::string& color);

/// Gives a lenslet camera that has none a band for each lenslet that sees a point. Of bands that it has, says if remap
/// would now refuse them.
void complete_bands(Calibration& calibration);

}  // namespace spi
