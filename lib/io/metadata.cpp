#include "io/metadata.hpp"

#include "base/text.hpp"
#include "cube/fields.hpp"
#include "io/json.hpp"

namespace spi {
namespace {

constexpr int format_version = 1;
constexpr const char* version_key = "gst-spi";

Metadata entries_of(const Json& json) {
  Metadata metadata;
  for (const auto& [name, value] : json.items()) metadata[name] = text_of(value);
  return metadata;
}

Json json_of(const Format& format, const Stamp& stamp) {
  Json json{{version_key, format_version},
            {"components", format.components},
            {"framerate", {format.rate.frames, format.rate.seconds}},
            {"frame", stamp.number}};
  if (format.media == Media::video) json["size"] = {format.width, format.height};
  write_fields(format, [&]<class Value>(const FieldName& name, const Value& value) {
    if constexpr (std::is_same_v<Value, Remapping>) {
      json[name.in_files] = remapping_names[static_cast<int>(value)];
    } else if constexpr (requires { value.value(); }) {
      json[name.in_files] = *value;
    } else {
      json[name.in_files] = value;
    }
  });
  if (stamp.time) json["time-ns"] = *stamp.time;
  if (stamp.duration) json["duration-ns"] = *stamp.duration;
  return json;
}

struct Restorer {
  const Metadata& metadata;
  const Path& source;

  /// True if the file has that key.
  template <class Value>
  bool operator()(const std::string& name, Value& value) const {
    const auto found = metadata.find(name);
    try {
      if (found != metadata.end()) value = parse_shallow(found->second).get<Value>();
    } catch (const Json::exception&) {
      throw Error(Fault::reading, source.string(), ": the value of '", name,
                  "' is damaged. Restore or delete that key.");
    }
    return found != metadata.end();
  }

  template <class Value>
  bool operator()(const std::string& name, std::optional<Value>& value) const {
    return metadata.contains(name) && (*this)(name, value.emplace());
  }

  bool operator()(const std::string& name, Remapping& value) const {
    std::string text;
    if (!(*this)(name, text)) return false;
    value = about_file(source, [&] { return remapping_named(text); });
    return true;
  }
};

void restore_components(const Restorer& restore, Format& format) {
  restore("components", format.components);
  if (format.components < 1 || format.bands % format.components != 0) {
    throw Error(Fault::reading, restore.source.string(), ": ", format.bands, " planes do not divide into ",
                format.components,
                " components. The file was edited; delete its gst-spi keys to read it as plain bands.");
  }
  format.media = format.components > 1 ? Media::stokes : Media::spectral;
  format.bands /= format.components;
  // ENVI lists a wavelength for every plane.
  for (auto* list : {&format.wavelengths, &format.fwhm}) {
    if (std::ssize(*list) == format.planes()) list->resize(format.bands);
  }
  format.band_names.clear();
}

}  // namespace

Metadata metadata_of(const Format& format, const Stamp& stamp) { return entries_of(json_of(format, stamp)); }

void restore_metadata(const Metadata& metadata, Format& format, Stamp& stamp, const Path& source) {
  const Restorer restore{metadata, source};
  int version = 0;
  if (!restore(version_key, version)) return;
  if (version > format_version) {
    throw Error(Fault::reading, source.string(), " has format version ", version, ", and this gst-spi reads up to ",
                format_version, ". Upgrade gst-spi.");
  }
  if (format.media == Media::video) {
    // Without a size, the keys are those of a cube that shares the picture's name. With it, a frame that was cropped
    // since is refused, as in a stream.
    if (!restore("size", format.sensor_size)) return;
  } else {
    restore_components(restore, format);
  }
  read_fields(format, [&](const FieldName& name, auto& member) { restore(name.in_files, member); });
  if (std::array<int, 2> rate{}; restore("framerate", rate)) format.rate = {rate[0], rate[1]};
  constexpr std::int64_t latest = std::int64_t{1} << 61;  // so that sums of them cannot overflow
  if (restore("frame", stamp.number)) stamp.number = std::clamp<std::int64_t>(stamp.number, 0, latest);
  if (std::int64_t ns = 0; restore("time-ns", ns) && ns >= 0 && ns < latest) stamp.time = ns;
  if (std::int64_t ns = 0; restore("duration-ns", ns) && ns >= 0 && ns < latest) stamp.duration = ns;
}

Path sidecar_of(Path path) { return path.replace_extension(".json"); }

std::string sidecar_text(const Format& format, const Stamp& stamp) { return text_of(json_of(format, stamp), 1) + "\n"; }

std::optional<Metadata> read_sidecar(const Path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return std::nullopt;
  if (MappedFile(path).bytes().find(cat('"', version_key, '"')) == std::string_view::npos) return std::nullopt;
  const auto json = parse_shallow(read_text(path));
  if (!json.is_object())
    throw Error(Fault::reading, path.string(), " is not valid JSON. Restore it, or delete it to read the plain array.");
  return entries_of(json);
}

Format spectral_format(double width, double height, double planes, const Path& path) {
  check_size(width, height, planes, path.string());
  Format format;
  format.media = Media::spectral;
  format.width = static_cast<int>(width);
  format.height = static_cast<int>(height);
  format.bands = static_cast<int>(planes);
  return format;
}

}  // namespace spi
