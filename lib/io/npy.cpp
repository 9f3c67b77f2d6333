#include "io/npy.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/metadata.hpp"
#include "io/samples.hpp"

namespace spi {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Axis {
  double length;
  double step;
};

/// What stands between `open` and `close` after `key` in the header's dictionary.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  const auto at = header.find(key);
  const auto start = at == std::string_view::npos ? at : header.find(open, at + key.size());
  if (start == std::string_view::npos) return {};
  return trim(header.substr(start + 1, header.find(close, start + 1) - start - 1));
}

SampleType sample_type(std::string_view descr, const Path& path) {
  const auto kind = descr.size() == 3 ? std::string_view("uif").find(descr[1]) : std::string_view::npos;
  if (kind != std::string_view::npos) {
    const SampleType type{static_cast<NumberKind>(kind), descr[2] - '0', descr[0] == '>'};
    if (type.supported()) return type;
  }
  throw Error(Fault::reading, path.string(), " holds '", descr, "', not integers or real numbers. Save it as float32.");
}

std::vector<Axis> axes_of(std::string_view header, const Path& path) {
  auto shape = parse_numbers(field(header, "'shape'", '(', ')')).value_or(std::vector<double>());
  if (shape.empty() || shape.size() > 4) throw Error(Fault::reading, path.string(), " must have 1 to 4 axes.");
  const bool fortran = field(header, "'fortran_order'", ':', ',').starts_with("True");
  std::vector<Axis> axes(shape.size());
  double step = 1;
  for (std::size_t count = 0; count < shape.size(); ++count) {
    const auto axis = fortran ? count : shape.size() - 1 - count;
    axes[axis] = {shape[axis], step};
    step *= shape[axis];
  }
  return axes;
}

/// Brings the axes into the order plane, row, column.
void arrange(std::vector<Axis>& axes, BandAxis where, double bands, const Path& path) {
  if (axes.size() == 4) {
    if (where != BandAxis::first || axes[0].step < axes[1].step) {
      throw Error(Fault::reading, path.string(),
                  " has four axes but no .json beside it. Save a C-ordered [component][band][y][x] array and set "
                  "band-axis=first to read its planes.");
    }
    axes[1].length *= axes[0].length;
    axes.erase(axes.begin());
  }
  const bool first_fits = axes.front().length == bands;
  const bool last_fits = axes.back().length == bands;
  if (axes.size() == 2 && where == BandAxis::automatic && bands <= 1) {
    axes.insert(axes.begin(), {1, 0});  // one picture
    return;
  }
  if (where == BandAxis::automatic && axes.size() > 1 && first_fits == last_fits) {
    throw Error(Fault::reading, path.string(), ": the band axis is ambiguous. It may be the first, of ",
                axes.front().length, ", or the last, of ", axes.back().length,
                ". Set band-axis=first or band-axis=last, or give wavelengths= for just one of them.");
  }
  if (where == BandAxis::last || (where == BandAxis::automatic && last_fits))
    std::rotate(axes.begin(), axes.end() - 1, axes.end());
  while (axes.size() < 3) axes.insert(axes.begin() + 1, {1, 0});
}

}  // namespace

CubeFile open_npy(const Path& path, BandAxis axis, std::size_t bands) {
  const MappedFile data(path);
  const auto bytes = data.bytes();
  if (bytes.size() < 12 || !bytes.starts_with(magic))
    throw Error(Fault::reading, path.string(), " is no NumPy file. Write it with numpy.save.");
  // After the magic come the major and minor version, and then the header's length, little-endian as the machine is.
  const std::size_t length_at = magic.size() + 2;
  const std::size_t length_bytes = bytes[magic.size()] == 1 ? 2 : 4;
  std::uint32_t header_length = 0;
  bytes.copy(reinterpret_cast<char*>(&header_length), length_bytes, length_at);
  const std::size_t offset = length_at + length_bytes + header_length;
  check_length(bytes.size(), static_cast<double>(offset), path.string());

  const auto header = bytes.substr(0, std::min<std::size_t>(offset, 65536));
  const auto type = sample_type(field(header, "'descr'", '\'', '\''), path);
  auto axes = axes_of(header, path);
  arrange(axes, axis, static_cast<double>(bands), path);
  CubeFile file;
  file.format = spectral_format(axes[2].length, axes[1].length, axes[0].length, path);
  check_length(bytes.size(),
               static_cast<double>(offset) + axes[0].length * axes[1].length * axes[2].length * type.bytes,
               path.string());
  Steps steps{};
  std::ranges::transform(axes, steps.begin(), [](const Axis& each) { return static_cast<std::ptrdiff_t>(each.step); });
  file.reader = [=](CubeSpan cube, const RowStep& finish) {
    read_samples(data.bytes().data() + offset, type, steps, cube, finish);
  };
  return file;
}

void write_npy(NewFile& file, const Frame& cube) {
  const auto& format = cube.format;
  auto header = cat("{'descr': '<f4', 'fortran_order': False, 'shape': (",
                    format.components > 1 ? cat(format.components, ", ") : "", format.bands, ", ", format.height, ", ",
                    format.width, "), }");
  constexpr char length = 118;  // with the 10 bytes before it, a multiple of 64
  header.resize(length - 1, ' ');
  file.write(cat(magic, '\1', '\0', length, '\0', header, '\n'));
  file.write(bytes_of(cube.cube()));
}

}  // namespace spi
