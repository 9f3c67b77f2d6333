// Parsed here because GDAL drops long header lines and reads a truncated data file as zeros.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "io/envi.hpp"
#include "io/metadata.hpp"
#include "io/samples.hpp"
#include "io/wavelengths.hpp"

namespace spi {
namespace {

class Header {
 public:
  explicit Header(const Path& path) : path_(path.string()) {
    const auto text = read_text(path);
    if (!lower(trim(text).substr(0, 4)).starts_with("envi"))
      fail("it does not start with ENVI, so it is no ENVI header.");
    std::string* open = nullptr;  // the value whose brace is not yet closed
    for (auto line : lines_of(text)) {
      line = trim(line);
      if (line.starts_with(';')) continue;
      if (!open) {
        const auto equals = line.find('=');
        if (equals == std::string_view::npos) continue;
        auto& value = values_[join(split(lower(line.substr(0, equals)), " \t_"), " ")];
        line = trim(line.substr(equals + 1));
        value = line.starts_with('{') ? "" : line;
        if (!line.starts_with('{')) continue;
        open = &value;
        line.remove_prefix(1);
      }
      const auto close = line.rfind('}');
      open->append(line.substr(0, close)).append("\n");
      if (close != std::string_view::npos) open = nullptr;
    }
    if (open) fail("it ends inside a { list }, so it is truncated. Copy it again.");
  }

  std::string text(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? "" : std::string(trim(found->second));
  }

  double count(const std::string& key, std::optional<double> otherwise = {}) const {
    if (text(key).empty() && otherwise) return *otherwise;
    if (text(key).empty()) fail(cat("it has no '", key, "'. Add that line."));
    const auto number = parse_number(text(key));
    if (!number || !(*number >= 0 && *number < 1e18) || *number != std::floor(*number)) {
      fail(cat("'", key, " = ", text(key), "' is not a whole number."));
    }
    return *number;
  }

  std::vector<double> numbers(const std::string& key) const {
    auto list = parse_numbers(text(key));
    if (!list) fail(cat("'", key, "' is not a list of numbers."));
    return *list;
  }

  /// The keys that `envi_header` adds.
  Metadata metadata() const {
    Metadata metadata;
    for (const auto& [key, value] : values_) {
      if (key.starts_with("spi "))
        metadata[key.substr(4)] = adopt(g_uri_unescape_string(join(split(value, " \n"), "").c_str(), nullptr));
    }
    return metadata;
  }

  [[noreturn]] void fail(std::string_view cause) const { throw Error(Fault::reading, path_, ": ", cause); }

 private:
  std::string path_;
  std::map<std::string, std::string> values_;
};

/// The first of `stem` + each extension, in either case, that is a file.
std::optional<Path> beside(const Path& stem, std::initializer_list<const char*> extensions) {
  for (const char* extension : extensions) {
    for (const auto& spelt : {std::string(extension), adopt(g_ascii_strup(extension, -1))}) {
      if (std::error_code ignored; is_regular_file(Path(stem.string() + spelt), ignored)) return stem.string() + spelt;
    }
  }
  return std::nullopt;
}

Path header_of(const Path& path) {
  if (extension_of(path) == ".hdr") return path;
  for (const auto& stem : {path, Path(path).replace_extension()}) {
    if (const auto header = beside(stem, {".hdr"})) return *header;
  }
  throw Error(Fault::reading, path.string(),
              " is no TIFF, .npy or CSV file, and has no ENVI header (.hdr) beside it. For images, use spisrc.");
}

Path data_of(const Path& header) {
  const auto stem = Path(header).replace_extension();
  const auto data =
      beside(stem, {".img", "", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".cube", ".hyspex", ".sli"});
  if (!data)
    throw Error(Fault::reading, header.string(), " has no data file beside it, such as ", stem.string(),
                ".img. Put it there, or give its name as the location.");
  return *data;
}

SampleType sample_type(const Header& header) {
  using Kind = NumberKind;
  static const std::map<double, SampleType> types{
      {1, {Kind::unsigned_integer, 1}},  {2, {Kind::signed_integer, 2}},  {3, {Kind::signed_integer, 4}},
      {4, {Kind::floating, 4}},          {5, {Kind::floating, 8}},        {12, {Kind::unsigned_integer, 2}},
      {13, {Kind::unsigned_integer, 4}}, {14, {Kind::signed_integer, 8}}, {15, {Kind::unsigned_integer, 8}}};
  const auto found = types.find(header.count("data type"));
  if (found == types.end())
    header.fail(cat("data type ", header.text("data type"), " holds no real numbers. Convert it to type 4 (float)."));
  if (header.count("byte order", 0) > 1) header.fail("'byte order' must be 0 (little-endian) or 1 (big-endian).");
  return {found->second.kind, found->second.bytes, header.count("byte order", 0) == 1};
}

Steps steps_of(const Header& header, const Format& format) {
  const std::ptrdiff_t width = format.width;
  const auto interleave = lower(header.text("interleave"));
  if (interleave == "bsq" || format.bands == 1) return {width * format.height, width, 1};
  if (interleave == "bil") return {width, width * format.bands, 1};
  if (interleave == "bip") return {1, width * format.bands, format.bands};
  header.fail(cat("'interleave = ", interleave, "' must be bsq, bil or bip."));
}

void describe_bands(const Header& header, Format& format) {
  auto centers = header.numbers("wavelength");
  auto unit_name = header.text("wavelength units");
  auto names = split(header.text("band names"), ",");
  // GDAL keeps wavelengths only in names such as "450.5 Nanometers".
  if (centers.empty() && std::ssize(names) == format.bands && unit_named_in(names.front())) {
    for (const auto& name : names) {
      if (const auto number = parse_number(split(name, " ").front())) centers.push_back(*number);
    }
    unit_name = names.front();
    if (centers.size() != names.size()) centers.clear();
  }
  const bool unknown =
      std::ranges::all_of(centers, [](double center) { return center == 0; }) || lower(unit_name) == "index";
  if (unknown) {
    if (std::ssize(names) == format.bands) format.band_names = names;
    return;
  }
  const auto unit = unit_of(centers, unit_name);
  format.wavelengths = unit.centers(centers);
  format.fwhm = unit.widths(header.numbers("fwhm"), format.wavelengths);
}

/// One gain for all bands changes no polarization. Any other scaling does.
bool bends_spectra(const Header& header) {
  const auto list = [&](const char* key) { return parse_numbers(header.text(key)).value_or(std::vector<double>()); };
  const auto gains = list("data gain values");
  return std::ranges::adjacent_find(gains, std::not_equal_to()) != gains.end() ||
         std::ranges::any_of(list("data offset values"), [](double offset) { return offset != 0; });
}

}  // namespace

CubeFile open_envi(const Path& path) {
  const auto header_path = header_of(path);
  const Header header(header_path);
  CubeFile file;
  file.format = spectral_format(header.count("samples"), header.count("lines"), header.count("bands"), header_path);
  const auto type = sample_type(header);
  const auto steps = steps_of(header, file.format);
  const auto offset = header.count("header offset", 0);
  if (header.count("file compression", 0) != 0)
    header.fail("its data is compressed. Unpack it with gunzip and delete 'file compression'.");

  for (const char* key : {"major frame offsets", "minor frame offsets"}) {
    if (std::ranges::any_of(header.numbers(key), [](double bytes) { return bytes != 0; }))
      header.fail(cat("its lines lie between other bytes ('", key, "'). Export it again without them."));
  }
  const auto data_path = path == header_path ? data_of(path) : path;
  const MappedFile data(data_path);
  const auto& format = file.format;
  check_length(data.bytes().size(), offset + 1.0 * format.width * format.height * format.bands * type.bytes,
               data_path.string());
  describe_bands(header, file.format);
  restore_metadata(header.metadata(), file.format, file.stamp, header_path);
  if (bends_spectra(header)) file.format.set_note("the header's gains and offsets are not applied");

  file.reader = [=, ignored = parse_number(header.text("data ignore value"))](CubeSpan cube, const RowStep& finish) {
    read_samples(data.bytes().data() + static_cast<std::size_t>(offset), type, steps, cube,
                 [&](int row, float* values) {
                   if (ignored) std::replace(values, values + cube.width, static_cast<float>(*ignored), not_a_number);
                   if (finish) finish(row, values);
                 });
  };
  return file;
}

}  // namespace spi
