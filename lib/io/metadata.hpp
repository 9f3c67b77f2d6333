#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/cube_file.hpp"

namespace spi {

/// What a file keeps so that its stream can be restored: names, and values as JSON. ENVI headers and sidecars hold the
/// same ones.
using Metadata = std::map<std::string, std::string>;

Metadata metadata_of(const Format& format, const Stamp& stamp);

/// Completes a file that was opened as a plain picture or stack of planes.
void restore_metadata(const Metadata& metadata, Format& format, Stamp& stamp, const Path& source);

/// Where a file that has no room for them keeps these.
Path sidecar_of(Path path);

std::string sidecar_text(const Format& format, const Stamp& stamp);

/// Nothing if there is no such file, or if it is another program's.
std::optional<Metadata> read_sidecar(const Path& path);

/// A plain stack of planes, checked against the limits.
Format spectral_format(double width, double height, double planes, const Path& path);

}  // namespace spi
