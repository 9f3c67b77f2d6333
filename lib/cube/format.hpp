#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cube/provenance.hpp"

namespace spi {

enum class Media { video, spectral, stokes };

enum class Pixels { gray8, gray16_le, gray16_be, bgrx, rgb, bgr, rgbx, rgba, bgra, rgba64_le, rgba64_be, argb64, i420 };

struct PixelLayout {
  Pixels pixels;
  std::string_view name;  // GStreamer's
  int sample_bytes;
  int samples;             // in a pixel of the first plane
  std::array<int, 3> rgb;  // which samples they are
  bool big_endian;
};

std::span<const PixelLayout> pixel_layouts();
const PixelLayout& layout_of(Pixels pixels);

/// A Stokes vector, or a direction among them.
using Stokes = std::array<double, 4>;

struct Rate {
  int frames = 0;  // 0: still pictures, or no steady rate
  int seconds = 1;

  /// The rate of groups of `count` frames; 0 if no such fraction fits.
  Rate of_groups(int count) const;

  /// When the frame at `index` starts, in nanoseconds.
  std::int64_t time_of(std::int64_t index) const;

  /// The frame that is showing at `time`.
  std::int64_t index_at(std::int64_t time) const;

  bool operator==(const Rate&) const = default;
};

/// How a sensor's counts are to be read, as far as anyone has said.
struct Levels {
  std::optional<int> bit_depth = {};
  std::optional<double> black = {};
  std::optional<double> saturation = {};

  bool operator==(const Levels&) const = default;
};

/// All that is known of a stream's frames: what caps carry and files keep. A new field also goes into
/// `for_each_field`.
struct Format {
  Media media = Media::video;
  int width = 0;
  int height = 0;
  Rate rate;

  // Video.
  Pixels pixels = Pixels::gray8;
  Levels levels;
  std::string pattern;                            // of a mosaic, such as "90,45,135,0"
  std::string color;                              // of a mosaic: "mono", "rggb" and so on
  std::optional<std::array<int, 2>> sensor_size;  // when levels and pattern were true

  // Cubes.
  int bands = 1;
  int components = 1;
  std::string quantity = "intensity";
  std::vector<double> wavelengths;  // nm
  std::vector<double> fwhm;
  std::vector<std::string> band_names;
  std::vector<Stokes> unseen;
  std::vector<double> white;  // for each band, the mean of the white reference that it was divided by
  std::string regions;        // that stokesprobe measures
  bool error_bars = false;    // its Stokes cubes were given some, so a frame without has lost them

  std::string instrument;  // TOML
  Provenance provenance;
  std::vector<std::string> notes;  // for readers: no code acts on them

  int planes() const { return bands * components; }

  /// States a fact of the provenance, and adds its note.
  void mark(bool Provenance::*fact, bool holds = true);

  bool has_note(std::string_view note) const;
  void set_note(std::string_view note, bool present = true);
  bool operator==(const Format&) const = default;
};

namespace limits {
inline constexpr std::int64_t side = 65536;
inline constexpr std::int64_t pixels = std::int64_t{1} << 28;
inline constexpr std::int64_t bands = 16384;
inline constexpr std::int64_t cube_bytes = std::int64_t{16} << 30;
}  // namespace limits

/// Refuses sizes past the limits. `subject` names the file or stream.
void check_size(double width, double height, double planes, std::string_view subject);

/// Refuses a format that is past the limits or contradicts itself.
void validate(const Format& format, std::string_view subject);

Format without_notes(Format format);

/// With `earlier` notes before its own.
Format with_notes(Format format, const std::vector<std::string>& earlier);

/// Pictures of the same size and rate as the cube. They carry nothing else, since a change would restart an encoder.
Format picture_from(const Format& cube, Pixels pixels);

/// A cube of the same size, rate and history as the frames that it is made from.
Format cube_from(const Format& frames, Media media, int components, int bands);

}  // namespace spi
