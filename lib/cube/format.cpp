#include "cube/format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/text.hpp"

namespace spi {
namespace {

constexpr std::array<PixelLayout, 13> layouts{{
    {Pixels::gray8, "GRAY8", 1, 1, {0, 0, 0}, false},
    {Pixels::gray16_le, "GRAY16_LE", 2, 1, {0, 0, 0}, false},
    {Pixels::gray16_be, "GRAY16_BE", 2, 1, {0, 0, 0}, true},
    {Pixels::bgrx, "BGRx", 1, 4, {2, 1, 0}, false},
    {Pixels::rgb, "RGB", 1, 3, {0, 1, 2}, false},
    {Pixels::bgr, "BGR", 1, 3, {2, 1, 0}, false},
    {Pixels::rgbx, "RGBx", 1, 4, {0, 1, 2}, false},
    {Pixels::rgba, "RGBA", 1, 4, {0, 1, 2}, false},
    {Pixels::bgra, "BGRA", 1, 4, {2, 1, 0}, false},
    {Pixels::rgba64_le, "RGBA64_LE", 2, 4, {0, 1, 2}, false},
    {Pixels::rgba64_be, "RGBA64_BE", 2, 4, {0, 1, 2}, true},
    {Pixels::argb64, "ARGB64", 2, 4, {1, 2, 3}, false},
    {Pixels::i420, "I420", 1, 1, {0, 0, 0}, false},
}};

void check_count(std::size_t count, const Format& format, std::string_view name, std::string_view subject) {
  if (count != 0 && count != static_cast<std::size_t>(format.bands)) {
    throw Error(Fault::stream, subject, " has ", format.bands, " bands but ", count, " ", name, ". Give one for each.");
  }
}

}  // namespace

std::span<const PixelLayout> pixel_layouts() { return layouts; }

const PixelLayout& layout_of(Pixels pixels) { return *std::ranges::find(layouts, pixels, &PixelLayout::pixels); }

Rate Rate::of_groups(int count) const {
  if (frames % count == 0) return {frames / count, seconds};
  return seconds < std::numeric_limits<int>::max() / count ? Rate{frames, seconds * count} : Rate{};
}

std::int64_t Rate::time_of(std::int64_t index) const {
  return frames == 0 ? 0 : static_cast<std::int64_t>(static_cast<long double>(index) * 1e9L * seconds / frames);
}

std::int64_t Rate::index_at(std::int64_t time) const {
  return static_cast<std::int64_t>((static_cast<long double>(time) + 1) * frames / seconds / 1e9L);
}

void Format::mark(bool Provenance::*fact, bool holds) {
  provenance.*fact = holds;
  set_note(std::ranges::find(facts, fact, &Fact::member)->note, holds);
}

bool Format::has_note(std::string_view note) const { return std::ranges::find(notes, note) != notes.end(); }

void Format::set_note(std::string_view note, bool present) {
  if (!present) std::erase(notes, note);
  if (present && !has_note(note)) notes.emplace_back(note);
}

void check_size(double width, double height, double planes, std::string_view subject) {
  const auto size = cat(exact(width), " x ", exact(height), " x ", exact(planes));
  if (!(width >= 1 && height >= 1 && planes >= 1)) {
    throw Error(Fault::stream, subject, " is empty: its size is ", size, ".");
  }
  if (std::max(width, height) > limits::side || width * height > limits::pixels || planes > 4 * limits::bands ||
      width * height * planes * sizeof(float) > limits::cube_bytes) {
    throw Error(Fault::stream, subject, " is too large: ", size, " is past the limits of ", limits::side,
                " pixels a side, ", limits::pixels, " a frame, ", limits::bands, " bands and ",
                limits::cube_bytes >> 30, " GiB a cube. Check that the size is right, or split the data.");
  }
}

void validate(const Format& format, std::string_view subject) {
  check_size(format.width, format.height, static_cast<double>(format.bands) * format.components, subject);
  if (format.bands > limits::bands) {
    throw Error(Fault::stream, subject, " has ", format.bands, " bands, past the limit of ", limits::bands,
                ". Bin them.");
  }
  if (format.media == Media::stokes ? format.components != 3 && format.components != 4 : format.components != 1) {
    throw Error(Fault::stream, subject, " has ", format.components, " components. A Stokes cube has 3 or 4.");
  }
  if (format.rate.frames < 0 || format.rate.seconds < 1)
    throw Error(Fault::stream, subject, " has no valid frame rate.");
  if (const auto bits = format.levels.bit_depth; bits && (*bits < 1 || *bits > 32))
    throw Error(Fault::stream, subject, " has the impossible bit depth ", *bits, ".");
  if (const auto size = format.sensor_size) check_size((*size)[0], (*size)[1], 1, cat(subject, "'s sensor"));
  check_count(format.wavelengths.size(), format, "wavelengths", subject);
  check_count(format.fwhm.size(), format, "fwhm values", subject);
  check_count(format.white.size(), format, "values of the white", subject);
  check_count(format.band_names.size(), format, "band names", subject);
  for (const auto& direction : format.unseen) {
    const double length = std::hypot(std::hypot(direction[0], direction[1]), std::hypot(direction[2], direction[3]));
    if (format.unseen.size() > 3 || !(std::abs(length - 1) < 0.01)) {
      throw Error(Fault::stream, subject, " must give its unseen directions as at most three vectors of length 1.");
    }
  }
  for (const double nm : format.wavelengths) {
    if (!(nm > 0 && std::isfinite(nm))) throw Error(Fault::stream, subject, " has the impossible wavelength ", nm, ".");
  }
  for (const double nm : format.fwhm) {
    if (!(nm >= 0 && std::isfinite(nm))) throw Error(Fault::stream, subject, " has the impossible fwhm ", nm, ".");
  }
}

Format without_notes(Format format) {
  format.notes.clear();
  return format;
}

Format with_notes(Format format, const std::vector<std::string>& earlier) {
  for (const auto& note : std::exchange(format.notes, earlier)) format.set_note(note);
  return format;
}

Format picture_from(const Format& cube, Pixels pixels) {
  Format picture;
  picture.width = cube.width;
  picture.height = cube.height;
  picture.rate = cube.rate;
  picture.pixels = pixels;
  return picture;
}

Format cube_from(const Format& frames, Media media, int components, int bands) {
  Format cube;
  cube.media = media;
  cube.width = frames.width;
  cube.height = frames.height;
  cube.rate = frames.rate;
  cube.components = components;
  cube.bands = bands;
  cube.instrument = frames.instrument;
  cube.provenance = frames.provenance;
  cube.notes = frames.notes;
  return cube;
}

}  // namespace spi
