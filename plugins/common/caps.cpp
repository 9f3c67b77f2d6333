#include "common/caps.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace spi::gst {
namespace {

std::string valid_utf8(const std::string& text) { return adopt(g_utf8_make_valid(text.c_str(), -1)); }

template <class Item>
void set_array(GstStructure* structure, const char* name, const std::vector<Item>& items) {
  if (items.empty()) return;
  GValue array = G_VALUE_INIT;
  g_value_init(&array, GST_TYPE_ARRAY);
  for (const auto& item : items) {
    GValue value = G_VALUE_INIT;
    g_value_init(&value, std::is_same_v<Item, double> ? G_TYPE_DOUBLE : G_TYPE_STRING);
    if constexpr (std::is_same_v<Item, double>) g_value_set_double(&value, item);
    if constexpr (std::is_same_v<Item, std::string>) g_value_set_string(&value, valid_utf8(item).c_str());
    gst_value_array_append_and_take_value(&array, &value);
  }
  gst_structure_take_value(structure, name, &array);
}

void set_text(GstStructure* structure, const char* name, const std::string& text) {
  if (!text.empty()) set_field(structure, {name, text});
}

/// An array's items; a lone value is an array of one.
std::vector<const GValue*> items_of(const GstStructure* structure, const char* name) {
  const GValue* value = gst_structure_get_value(structure, name);
  if (!value) return {};
  if (!GST_VALUE_HOLDS_ARRAY(value)) return {value};
  std::vector<const GValue*> items(gst_value_array_get_size(value));
  for (guint index = 0; index < items.size(); ++index) items[index] = gst_value_array_get_value(value, index);
  return items;
}

std::vector<double> numbers_of(const GstStructure* structure, const char* name) {
  std::vector<double> numbers;
  for (const GValue* item : items_of(structure, name)) {
    GValue number = G_VALUE_INIT;
    g_value_init(&number, G_TYPE_DOUBLE);
    if (!g_value_transform(item, &number) || !std::isfinite(g_value_get_double(&number)))
      throw Error(Fault::stream, "The caps field ", name, " must hold numbers.");
    numbers.push_back(g_value_get_double(&number));
  }
  return numbers;
}

std::optional<double> number_of(const GstStructure* structure, const char* name) {
  const auto numbers = numbers_of(structure, name);
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

int count_of(const GstStructure* structure, const char* name) {
  int count = 0;
  if (!gst_structure_get_int(structure, name, &count))
    throw Error(Fault::stream, "The caps need a whole number in their field ", name, ".");
  return count;
}

std::vector<std::string> texts_of(const GstStructure* structure, const char* name) {
  std::vector<std::string> texts;
  for (const GValue* item : items_of(structure, name)) {
    if (!G_VALUE_HOLDS_STRING(item)) throw Error(Fault::stream, "The caps field ", name, " must hold text.");
    texts.push_back(from_gvalue<std::string>(item));
  }
  return texts;
}

std::string text_of(const GstStructure* structure, const char* name) { return join(texts_of(structure, name), ";"); }

Ref<GstCaps> video_caps(const Format& format) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(layout_of(format.pixels).name.data()), format.width,
                            format.height);
  info.fps_n = format.rate.frames;
  info.fps_d = format.rate.seconds;
  if (format.pixels == Pixels::i420) gst_video_colorimetry_from_string(&info.colorimetry, GST_VIDEO_COLORIMETRY_BT709);
  Ref<GstCaps> caps(gst_video_info_to_caps(&info));
  auto* structure = gst_caps_get_structure(caps.get(), 0);
  if (format.levels.bit_depth)
    gst_structure_set(structure, "spi-bit-depth", G_TYPE_INT, *format.levels.bit_depth, nullptr);
  if (format.levels.black) set_field(structure, {"spi-black-level", *format.levels.black});
  if (format.levels.saturation) set_field(structure, {"spi-saturation-level", *format.levels.saturation});
  set_text(structure, "spi-pattern", format.pattern);
  set_text(structure, "spi-color", format.color);
  if (format.sensor_size) set_text(structure, "spi-size", join(*format.sensor_size, "x"));
  return caps;
}

void read_video(const GstStructure* structure, Format& format) {
  const auto name = text_of(structure, "format");
  const auto layout = std::ranges::find(pixel_layouts(), name, &PixelLayout::name);
  if (layout == pixel_layouts().end()) {
    throw Error(Fault::stream, "These are ", name,
                " pictures, not raw sensor frames. Have the source deliver GRAY8 or GRAY16_LE, or put videoconvert "
                "before this element.");
  }
  format.pixels = layout->pixels;
  if (gst_structure_has_field(structure, "spi-bit-depth"))
    format.levels.bit_depth = std::clamp(count_of(structure, "spi-bit-depth"), 1, 32);
  format.levels.black = number_of(structure, "spi-black-level");
  format.levels.saturation = number_of(structure, "spi-saturation-level");
  format.pattern = text_of(structure, "spi-pattern");
  format.color = text_of(structure, "spi-color");
  if (const auto size = text_of(structure, "spi-size"); !size.empty()) {
    const auto sides = parse_numbers(join(split(size, "x"), " ")).value_or(std::vector<double>());
    if (sides.size() != 2) throw Error(Fault::stream, "The caps field spi-size must look like 2448x2048.");
    check_size(sides[0], sides[1], 1, "spi-size");
    format.sensor_size = {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  }
}

Ref<GstCaps> cube_caps(const Format& format) {
  Ref<GstCaps> caps(gst_caps_new_simple(media_type(format.media), "format", G_TYPE_STRING, "F32LE", "width", G_TYPE_INT,
                                        format.width, "height", G_TYPE_INT, format.height, "framerate",
                                        GST_TYPE_FRACTION, format.rate.frames, format.rate.seconds, "bands", G_TYPE_INT,
                                        format.bands, nullptr));
  auto* structure = gst_caps_get_structure(caps.get(), 0);
  if (format.media == Media::stokes) gst_structure_set(structure, "components", G_TYPE_INT, format.components, nullptr);
  if (format.media == Media::spectral) set_text(structure, "quantity", format.quantity);
  set_array(structure, "wavelengths", format.wavelengths);
  set_array(structure, "fwhm", format.fwhm);
  set_array(structure, "band-names", format.band_names);
  set_array(structure, "spi-white", format.white);
  set_text(structure, "spi-regions", format.regions);
  std::vector<double> unseen;
  for (const auto& direction : format.unseen) unseen.insert(unseen.end(), direction.begin(), direction.end());
  set_array(structure, "spi-unseen", unseen);
  return caps;
}

void read_cube(const GstStructure* structure, Format& format) {
  if (text_of(structure, "format") != "F32LE") throw Error(Fault::stream, "A cube's caps must have format=F32LE.");
  format.bands = count_of(structure, "bands");
  if (format.media == Media::stokes) format.components = count_of(structure, "components");
  if (gst_structure_has_field(structure, "quantity")) format.quantity = text_of(structure, "quantity");
  format.wavelengths = numbers_of(structure, "wavelengths");
  format.fwhm = numbers_of(structure, "fwhm");
  format.band_names = texts_of(structure, "band-names");
  format.white = numbers_of(structure, "spi-white");
  format.regions = text_of(structure, "spi-regions");
  const auto unseen = numbers_of(structure, "spi-unseen");
  if (unseen.size() % 4 != 0)
    throw Error(Fault::stream, "The caps field spi-unseen must hold four numbers for each direction.");
  for (std::size_t at = 0; at < unseen.size(); at += 4)
    format.unseen.push_back({unseen[at], unseen[at + 1], unseen[at + 2], unseen[at + 3]});
}

}  // namespace

const char* media_type(Media media) {
  return std::array{"video/x-raw", "video/x-spectral", "video/x-stokes"}[static_cast<int>(media)];
}

Ref<GstCaps> caps_of(const Port& port) {
  std::vector<std::string> structures;
  for (const auto media : port.media) {
    std::vector<std::string_view> formats;
    for (const auto pixels : port.pixels) formats.push_back(layout_of(pixels).name);
    structures.push_back(
        cat(media_type(media), ", format=(string)", media == Media::video ? cat("{", join(formats, ","), "}") : "F32LE",
            ", width=[1,MAX], height=[1,MAX], framerate=(fraction)[0/1,MAX]",
            media == Media::video ? "" : ", bands=[1,MAX]", media == Media::stokes ? ", components=[3,4]" : ""));
  }
  return Ref<GstCaps>(gst_caps_from_string(join(structures, ";").c_str()));
}

Ref<GstCaps> caps_of(const Format& format) {
  auto caps = format.media == Media::video ? video_caps(format) : cube_caps(format);
  auto* structure = gst_caps_get_structure(caps.get(), 0);
  set_text(structure, "spi-instrument", format.instrument);
  set_text(structure, "spi-notes", join(format.notes, "; "));
  return caps;
}

Format format_of(const GstCaps* caps) {
  const auto* structure = gst_caps_get_structure(caps, 0);
  Format format;
  for (const auto media : {Media::spectral, Media::stokes}) {
    if (gst_structure_has_name(structure, media_type(media))) format.media = media;
  }
  format.width = count_of(structure, "width");
  format.height = count_of(structure, "height");
  gst_structure_get_fraction(structure, "framerate", &format.rate.frames, &format.rate.seconds);
  format.media == Media::video ? read_video(structure, format) : read_cube(structure, format);
  format.instrument = text_of(structure, "spi-instrument");
  format.notes = split(text_of(structure, "spi-notes"), ";");
  validate(format, "The stream");
  return format;
}

void set_field(GstStructure* structure, const Field& field) {
  const char* name = field.first.c_str();
  std::visit(
      [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, bool>)
          gst_structure_set(structure, name, G_TYPE_BOOLEAN, gboolean{value}, nullptr);
        if constexpr (std::is_same_v<Value, std::int64_t>)
          gst_structure_set(structure, name, G_TYPE_INT64, value, nullptr);
        if constexpr (std::is_same_v<Value, double>) gst_structure_set(structure, name, G_TYPE_DOUBLE, value, nullptr);
        if constexpr (std::is_same_v<Value, std::string>)
          gst_structure_set(structure, name, G_TYPE_STRING, valid_utf8(value).c_str(), nullptr);
        if constexpr (std::is_same_v<Value, std::vector<double>>) set_array(structure, name, value);
      },
      field.second);
}

}  // namespace spi::gst
