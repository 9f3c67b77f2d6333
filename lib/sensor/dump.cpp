#include "sensor/dump.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace spi {

std::vector<Playlist::Entry> frames_in_dumps(const std::vector<NumberedFile>& files, const std::string& pixel_format,
                                             int width, int height) {
  constexpr std::int64_t most_frames = 10'000'000;
  const auto packing = PixelFormat::require(pixel_format);
  if (width == 0 || height == 0)
    throw Error(Fault::settings, "A headerless dump needs width= and height= as well as pixel-format=.");
  Format format;
  format.width = width;
  format.height = height;
  packing.describe(format);
  validate(format, "The dump's frame");
  const auto frame_bytes = packing.bytes_for(std::int64_t{width} * height);

  const auto shared = std::make_shared<const Format>(format);
  std::vector<Playlist::Entry> entries;
  for (const auto& file : files) {
    const auto length = std::ssize(MappedFile(file.path).bytes());
    if (length == 0 || length % frame_bytes != 0) {
      throw Error(Fault::reading, file.path.string(), " has ", length, " bytes, which is no whole number of frames of ",
                  frame_bytes, " bytes: ", width, "x", height, " in ", pixel_format,
                  ". Check pixel-format, width and height, and whether the file was cut short.");
    }
    if (std::ssize(entries) + length / frame_bytes > most_frames)
      throw Error(Fault::reading, file.path.string(), " goes past the limit of ", most_frames,
                  " frames. Check width and height.");
    const auto path = std::make_shared<const Path>(file.path);
    for (std::int64_t offset = 0; offset < length; offset += frame_bytes) {
      const auto number =
          std::max(length == frame_bytes ? file.number : 0, entries.empty() ? 0 : entries.back().number + 1);
      entries.push_back({number, [=] {
                           return PendingFrame{*shared, [=](Frame& frame) {
                                                 // Mapped afresh, so that a long recording does not pile up in memory.
                                                 const MappedFile data(*path);
                                                 if (std::ssize(data.bytes()) < offset + frame_bytes)
                                                   throw Error(Fault::reading, path->string(),
                                                               " was truncated while it was being read.");
                                                 packing.unpack(data.bytes().substr(offset, frame_bytes), 0, frame);
                                               }};
                         }});
    }
  }
  return entries;
}

}  // namespace spi
