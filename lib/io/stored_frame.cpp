#include "io/stored_frame.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "io/cube_file.hpp"
#include "io/image_file.hpp"
#include "io/sequence.hpp"
#include "io/tiff.hpp"

namespace spi {

StoredFrame::StoredFrame(const Format& shape) : Frame{shape} {
  const auto& layout = layout_of(shape.pixels);
  const std::ptrdiff_t row_floats = shape.media == Media::video
                                        ? ceil_div(shape.width * layout.samples * layout.sample_bytes, 4)
                                        : std::ptrdiff_t{shape.width} * shape.planes();
  planes[0] = reinterpret_cast<std::uint8_t*>(storage_.reserve(row_floats * shape.height));
  strides[0] = 4 * row_floats;
}

StoredFrame::StoredFrame(const PendingFrame& pending) : StoredFrame(pending.format) {
  stamp = pending.stamp;
  pending.fill(*this);
}

std::vector<std::string_view> picture_and_cube_extensions() {
  std::vector<std::string_view> extensions{".hdr", ".npy"};
  extensions.insert(extensions.end(), image_extensions.begin(), image_extensions.end());
  return extensions;
}

bool is_picture(const Path& path) {
  if (std::ranges::count(image_extensions, extension_of(path)) == 0) return false;
  const auto tiff = inspect_tiff(MappedFile(path).bytes(), path);
  return tiff.pages == 0 || (tiff.pages == 1 && tiff.counts);
}

std::vector<std::array<Path, 2>> pair_files(const Path& first, const Path& second) {
  const auto extensions = picture_and_cube_extensions();
  std::map<std::string, std::size_t> places;
  std::vector<std::array<Path, 2>> pairs;
  for (int side = 0; side < 2; ++side) {
    for (const auto& file : list_files((side == 0 ? first : second).string(), extensions)) {
      const auto place = places.try_emplace(lower(file.path.stem().string()), pairs.size()).first->second;
      auto& path = (place == pairs.size() ? pairs.emplace_back() : pairs[place])[side];
      if (!path.empty())
        throw Error(Fault::reading, path.string(), " and ", file.path.string(),
                    " have one name, so neither can be paired. Move one away.");
      path = file.path;
    }
  }
  std::vector<std::string> alone;
  for (const auto& [one, other] : pairs) {
    if (one.empty() || other.empty()) alone.push_back((one.empty() ? other : one).string());
  }
  if (!alone.empty())
    throw Error(Fault::reading, "These files have no partner of the same name in the other folder: ", join(alone, ", "),
                ". Add the partners, or move these away.");
  return pairs;
}

}  // namespace spi
