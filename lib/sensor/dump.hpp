#pragma once

#include "io/playlist.hpp"
#include "io/sequence.hpp"
#include "sensor/pixel_format.hpp"

namespace spi {

inline constexpr std::array<std::string_view, 4> dump_extensions{".raw", ".bin", ".dat", ".dump"};

/// The frames in headerless files. Files of one frame keep their numbers; otherwise frames are counted.
std::vector<Playlist::Entry> frames_in_dumps(const std::vector<NumberedFile>& files, const std::string& pixel_format,
                                             int width, int height);

}  // namespace spi
