#include "common/caps.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "cube/fields.hpp"

namespace spi::gst {
namespace {

void set_value(GValue* value, bool truth) { g_value_set_boolean(g_value_init(value, G_TYPE_BOOLEAN), truth); }
void set_value(GValue* value, int number) { g_value_set_int(g_value_init(value, G_TYPE_INT), number); }
void set_value(GValue* value, std::int64_t number) { g_value_set_int64(g_value_init(value, G_TYPE_INT64), number); }
void set_value(GValue* value, double number) { g_value_set_double(g_value_init(value, G_TYPE_DOUBLE), number); }

void set_value(GValue* value, const std::string& text) {
  g_value_take_string(g_value_init(value, G_TYPE_STRING), g_utf8_make_valid(text.c_str(), -1));
}

void set_value(GValue* value, Remapping remapping) {
  set_value(value, std::string(remapping_names[static_cast<int>(remapping)]));
}

void set_value(GValue* value, const std::array<int, 2>& size) { set_value(value, join(size, "x")); }

template <class Value>
void set_value(GValue* value, const std::optional<Value>& stated) {
  set_value(value, *stated);
}

template <class Item>
void set_value(GValue* value, const std::vector<Item>& items) {
  g_value_init(value, GST_TYPE_ARRAY);
  for (const auto& item : items) {
    GValue element = G_VALUE_INIT;
    set_value(&element, item);
    gst_value_array_append_and_take_value(value, &element);
  }
}

void set_value(GValue* value, const std::vector<Stokes>& directions) {
  std::vector<double> numbers;
  for (const auto& direction : directions) numbers.insert(numbers.end(), direction.begin(), direction.end());
  set_value(value, numbers);
}

template <class Value>
void set(GstStructure* structure, const std::string& name, const Value& from) {
  GValue value = G_VALUE_INIT;
  set_value(&value, from);
  gst_structure_take_value(structure, name.c_str(), &value);
}

// Notes are one text between semicolons, so that gst-launch-1.0 -v shows them readably.
constexpr const char* notes_field = "spi-notes";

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

/// A field that the caps have, as the type of the member that it fills.
struct FieldReader {
  const GstStructure* structure;
  const char* name;

  void operator()(std::optional<int>& count) const { count = count_of(structure, name); }
  void operator()(std::string& text) const { text = text_of(structure, name); }
  void operator()(std::vector<double>& numbers) const { numbers = numbers_of(structure, name); }
  void operator()(Remapping& remapping) const { remapping = remapping_named(text_of(structure, name)); }

  void operator()(bool& truth) const {
    gboolean value = FALSE;
    if (!gst_structure_get_boolean(structure, name, &value)) refuse("must be true or false");
    truth = value != FALSE;
  }

  void operator()(std::optional<double>& number) const {
    const auto numbers = numbers_of(structure, name);
    if (numbers.size() != 1) refuse("must hold one number");
    number = numbers.front();
  }

  void operator()(std::vector<std::string>& texts) const {
    texts = std::string_view(name) == notes_field ? split(text_of(structure, name), ";") : texts_of(structure, name);
  }

  void operator()(std::optional<std::array<int, 2>>& size) const {
    const auto sides = parse_numbers(join(split(text_of(structure, name), "x"), " ")).value_or(std::vector<double>());
    if (sides.size() != 2) refuse("must look like 2448x2048");
    check_size(sides[0], sides[1], 1, name);
    size = {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  }

  void operator()(std::vector<Stokes>& directions) const {
    const auto numbers = numbers_of(structure, name);
    if (numbers.size() % 4 != 0) refuse("must hold four numbers for each direction");
    for (std::size_t at = 0; at < numbers.size(); at += 4)
      directions.push_back({numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]});
  }

  [[noreturn]] void refuse(std::string_view rule) const {
    throw Error(Fault::stream, "The caps field ", name, " ", rule, ".");
  }
};

Ref<GstCaps> plain_video_caps(const Format& format) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(layout_of(format.pixels).name.data()), format.width,
                            format.height);
  info.fps_n = format.rate.frames;
  info.fps_d = format.rate.seconds;
  if (format.pixels == Pixels::i420) gst_video_colorimetry_from_string(&info.colorimetry, GST_VIDEO_COLORIMETRY_BT709);
  return Ref<GstCaps>(gst_video_info_to_caps(&info));
}

Ref<GstCaps> plain_cube_caps(const Format& format) {
  Ref<GstCaps> caps(gst_caps_new_simple(media_type(format.media), "format", G_TYPE_STRING, "F32LE", "width", G_TYPE_INT,
                                        format.width, "height", G_TYPE_INT, format.height, "framerate",
                                        GST_TYPE_FRACTION, format.rate.frames, format.rate.seconds, "bands", G_TYPE_INT,
                                        format.bands, nullptr));
  if (format.media == Media::stokes) set(gst_caps_get_structure(caps.get(), 0), "components", format.components);
  return caps;
}

}  // namespace

Pixels pixels_of(const GstStructure* structure) {
  const auto name = text_of(structure, "format");
  const auto layout = std::ranges::find(pixel_layouts(), name, &PixelLayout::name);
  if (layout == pixel_layouts().end()) {
    throw Error(Fault::stream, "These are ", name,
                " pictures, not raw sensor frames. Have the source deliver GRAY8 or GRAY16_LE, or put videoconvert "
                "before this element.");
  }
  return layout->pixels;
}

const char* media_type(Media media) {
  return std::array{"video/x-raw", "video/x-spectral", "video/x-stokes"}[static_cast<int>(media)];
}

Ref<GstCaps> caps_of(const Port& port) {
  std::vector<std::string> structures;
  for (const auto media : port.media) {
    std::vector<std::string_view> formats;
    for (const auto pixels : port.pixels) formats.push_back(layout_of(pixels).name);
    structures.push_back(cat(media_type(media), ", format=(string)",
                             media == Media::video ? cat("{", join(formats, ","), "}") : "F32LE",
                             ", width=[1,MAX], height=[1,MAX], framerate=(fraction)[0/1,MAX]",
                             media == Media::video ? "" : ", bands=[1,MAX]",
                             media == Media::stokes ? ", components=[3,4]" : "", port.limits));
  }
  return Ref<GstCaps>(gst_caps_from_string(join(structures, ";").c_str()));
}

Ref<GstCaps> caps_of(const Format& format) {
  auto caps = format.media == Media::video ? plain_video_caps(format) : plain_cube_caps(format);
  auto* structure = gst_caps_get_structure(caps.get(), 0);
  write_fields(format, [&](const FieldName& name, const auto& value) { set(structure, name.in_caps, value); });
  if (!format.notes.empty()) set(structure, notes_field, join(format.notes, "; "));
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
  if (format.media == Media::video) {
    format.pixels = pixels_of(structure);
  } else {
    if (text_of(structure, "format") != "F32LE") throw Error(Fault::stream, "A cube's caps must have format=F32LE.");
    format.bands = count_of(structure, "bands");
    if (format.media == Media::stokes) format.components = count_of(structure, "components");
  }
  read_fields(format, [&](const FieldName& name, auto& member) {
    if (gst_structure_has_field(structure, name.in_caps.c_str())) FieldReader{structure, name.in_caps.c_str()}(member);
  });
  validate(format, "The stream");
  return format;
}

void set_field(GstStructure* structure, const Field& field) {
  // Readers of a bus message take a missing list for an empty one.
  if (const auto* list = std::get_if<std::vector<double>>(&field.second); list && list->empty()) return;
  std::visit([&](const auto& value) { set(structure, field.first, value); }, field.second);
}

}  // namespace spi::gst
