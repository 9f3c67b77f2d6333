#pragma once

#include "base/cache.hpp"
#include "common/property.hpp"
#include "instrument/instrument.hpp"
#include "io/playlist.hpp"
#include "sensor/counts.hpp"
#include "sensor/references.hpp"

// Groups of properties that several elements have.
namespace spi::gst {

struct InstrumentSettings {
  std::string instrument;

  template <class Settings>
  static void add_to(Properties<Settings>& table) {
    table.add("instrument", &InstrumentSettings::instrument,
              "An instrument file (TOML) or a built-in name: mini-orrisp, mini-orrisp-dual, imx250mzr, imx250myr. Its "
              "tables replace the stream's");
  }
};

/// Reads the file that `instrument=` names once for each stream, so that it may be moved or edited meanwhile.
class InstrumentCache {
 public:
  const Instrument& get(const std::string& location, const std::string& stream_text) {
    const auto& named = file_.get({location}, [&] { return read_instrument(location); });
    return merged_.get({location, stream_text}, [&] { return merged(parse_instrument(stream_text), named); });
  }

 private:
  Cache<Instrument, std::string> file_;
  Cache<Instrument, std::string, std::string> merged_;
};

struct SensorSettings : InstrumentSettings {
  int bit_depth = 0;
  double black_level = -1;
  double saturation_level = -1;

  /// The properties win, then the stream, then the instrument.
  Levels levels(const Format& frames, const Instrument& known) const {
    Levels own;
    if (bit_depth > 0) own.bit_depth = bit_depth;
    if (black_level >= 0) own.black = black_level;
    if (saturation_level >= 0) own.saturation = saturation_level;
    return first_stated({own, frames.levels, known.sensor.value_or(Sensor()).levels});
  }

  template <class Settings>
  static void add_to(Properties<Settings>& table) {
    InstrumentSettings::add_to(table);
    table
        .add("bit-depth", &SensorSettings::bit_depth,
             "Bits in a count; 0 takes the stream's, the instrument's or else the container's", 0, 16)
        .add("black-level", &SensorSettings::black_level,
             "The count in darkness; -1 takes the stream's, the instrument's or else 0", -1, 65535)
        .add("saturation-level", &SensorSettings::saturation_level,
             "The count from which a pixel is clipped; -1 takes the stream's, the instrument's or else the frame's "
             "ceiling",
             -1, 65536);
  }
};

template <class Settings>
void add_playback(Properties<Settings>& table) {
  table.add("framerate", &Playback::rate, "Frames a second; 0/1 takes the recording's or the camera's, or else 20/1")
      .add("loop", &Playback::loop, "Start again after the last file")
      .add("start-index", &Playback::start_index, "The first frame: a pattern's number, or else a position from 0", 0,
           G_MAXINT)
      .add("stop-index", &Playback::stop_index, "The last frame; -1 goes on to the end", -1, G_MAXINT)
      .add("skip-done", &Playback::skip_done,
           "A pattern such as cubes/%05d.hdr: frames of location= for which that file exists are left out");
}

template <class Settings>
void add_references(Properties<Settings>& table) {
  table
      .add("dark", &ReferenceFiles::dark,
           "Captures in darkness, to subtract and to find hot pixels: a file, or a pattern, glob or folder to average")
      .add("white", &ReferenceFiles::white,
           "Captures of a white board, whose S0 becomes 1, and which show dead pixels: a file, or a pattern, glob or "
           "folder to average");
}

inline constexpr const char* overwrite_blurb = "Replace files that exist already";

}  // namespace spi::gst
