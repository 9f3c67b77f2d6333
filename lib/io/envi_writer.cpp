#include <glib.h>

#include <algorithm>

#include "base/text.hpp"
#include "io/envi.hpp"
#include "io/metadata.hpp"

namespace spi {
namespace {

constexpr std::size_t line_length = 100;  // GDAL gives up on a header at its first very long line

/// Text that cannot end a list or an item of it.
std::string plain(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view("{},=\r\n").find(letter) != std::string_view::npos; }, ' ');
  return text;
}

std::string list_entry(std::string_view key, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  std::string text = cat(key, " = {");
  std::size_t line_start = 0;
  for (const auto& item : items) {
    if (text.size() - line_start + item.size() > line_length) line_start = text.append("\n").size();
    text += " " + item + (&item == &items.back() ? "}\n" : ",");
  }
  return text;
}

std::string per_plane_entry(std::string_view key, const std::vector<double>& values, int components) {
  std::vector<std::string> items;
  for (int component = 0; component < components; ++component)
    std::ranges::transform(values, std::back_inserter(items), exact);
  return list_entry(key, items);
}

std::vector<std::string> plane_names(const Format& format) {
  std::vector<std::string> names;
  for (int plane = 0; plane < format.planes(); ++plane) {
    const int band = plane % format.bands;
    const auto what = format.media == Media::stokes ? cat("S", plane / format.bands) : format.quantity;
    const auto where = !format.band_names.empty()    ? format.band_names[band]
                       : !format.wavelengths.empty() ? cat(format.wavelengths[band], " nm")
                       : format.bands > 1            ? cat(band + 1)
                                                     : "";
    names.emplace_back(trim(plain(cat(what, " ", where))));
  }
  return names;
}

/// JSON, percent-encoded wherever an ENVI reader would trip, over as many lines as it needs.
std::string metadata_entry(const std::string& name, const std::string& json) {
  const auto escaped = adopt(g_uri_escape_string(json.c_str(), "\"[],:/+\\()", FALSE));
  if (escaped.size() <= line_length) return cat("spi ", name, " = ", escaped, "\n");
  std::string text = cat("spi ", name, " = {");
  for (std::size_t at = 0; at < escaped.size(); at += line_length) text += "\n " + escaped.substr(at, line_length);
  return text + "}\n";
}

}  // namespace

std::string envi_header(const Format& format, const Stamp& stamp) {
  auto description = format.notes;
  description.insert(description.begin(), format.media == Media::stokes ? "gst-spi Stokes cube" : "gst-spi cube");
  auto text = cat("ENVI\ndescription = {", plain(join(description, "; ")), "}\nsamples = ", format.width,
                  "\nlines = ", format.height, "\nbands = ", format.planes(),
                  "\nheader offset = 0\nfile type = ENVI Standard\ndata type = 4\ninterleave = bsq\nbyte order = 0\n");
  if (!format.wavelengths.empty()) text += "wavelength units = Nanometers\n";
  text += per_plane_entry("wavelength", format.wavelengths, format.components);
  text += per_plane_entry("fwhm", format.fwhm, format.components);
  text += list_entry("band names", plane_names(format));

  auto metadata = metadata_of(format, stamp);
  metadata.erase("wavelengths");
  metadata.erase("fwhm");
  for (const auto& [name, json] : metadata) text += metadata_entry(name, json);
  return text;
}

}  // namespace spi
