#include "io/metadata.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace spi {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr const char* version_key = "gst-spi";

std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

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
  const auto keep = [&](const char* name, const auto& value) {
    if (!value.empty()) json[name] = value;
  };
  if (format.media == Media::spectral) keep("quantity", format.quantity);
  keep("wavelengths", format.wavelengths);
  keep("fwhm", format.fwhm);
  keep("band-names", format.band_names);
  keep("unseen", format.unseen);
  keep("instrument", format.instrument);
  keep("notes", format.notes);
  if (stamp.time) json["time-ns"] = *stamp.time;
  if (stamp.duration) json["duration-ns"] = *stamp.duration;
  return json;
}

}  // namespace

Metadata metadata_of(const Format& format, const Stamp& stamp) { return entries_of(json_of(format, stamp)); }

void restore_metadata(const Metadata& metadata, CubeFile& file, const Path& source) {
  const auto restore = [&]<class Value>(const char* name, Value& value) {
    const auto found = metadata.find(name);
    try {
      if (found != metadata.end()) value = Json::parse(found->second).get<Value>();
    } catch (const Json::exception&) {
      throw Error(Fault::reading, source.string(), ": the value of '", name,
                  "' is damaged. Restore or delete that key.");
    }
    return found != metadata.end();
  };
  int version = 0;
  if (!restore(version_key, version)) return;
  if (version > format_version) {
    throw Error(Fault::reading, source.string(), " has format version ", version, ", and this gst-spi reads up to ",
                format_version, ". Upgrade gst-spi.");
  }

  auto& format = file.format;
  restore("components", format.components);
  if (format.components < 1 || format.bands % format.components != 0) {
    throw Error(Fault::reading, source.string(), ": ", format.bands, " planes do not divide into ", format.components,
                " components. The file was edited; delete its gst-spi keys to read it as plain bands.");
  }
  format.media = format.components > 1 ? Media::stokes : Media::spectral;
  format.bands /= format.components;
  // ENVI lists a wavelength for every plane.
  for (auto* list : {&format.wavelengths, &format.fwhm}) {
    if (std::ssize(*list) == format.planes()) list->resize(format.bands);
  }
  format.band_names.clear();
  restore("quantity", format.quantity);
  restore("wavelengths", format.wavelengths);
  restore("fwhm", format.fwhm);
  restore("band-names", format.band_names);
  restore("unseen", format.unseen);
  restore("instrument", format.instrument);
  restore("notes", format.notes);
  if (std::array<int, 2> rate{}; restore("framerate", rate)) format.rate = {rate[0], rate[1]};

  auto& stamp = file.stamp;
  restore("frame", stamp.number);
  if (std::int64_t ns = 0; restore("time-ns", ns) && ns >= 0) stamp.time = ns;
  if (std::int64_t ns = 0; restore("duration-ns", ns) && ns >= 0) stamp.duration = ns;
}

std::string sidecar_text(const Format& format, const Stamp& stamp) { return text_of(json_of(format, stamp), 1) + "\n"; }

std::optional<Metadata> read_sidecar(const Path& path) {
  if (std::error_code ignored; !exists(path, ignored)) return std::nullopt;
  const auto text = read_text(path);
  if (text.find(cat('"', version_key, '"')) == std::string::npos) return std::nullopt;
  const auto shallow = [&](int depth, Json::parse_event_t, Json&) { return depth < 8; };
  const auto json = Json::parse(text, shallow, false);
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
