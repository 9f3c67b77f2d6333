#pragma once

#include "cube/frame.hpp"
#include "io/files.hpp"

// A cube's error bars, as a NumPy array in a file beside it. Its name has no cube's extension, so that no pattern or
// folder takes it for a frame.
namespace spi {

Path error_file_of(Path cube);

void write_error_file(NewFile& file, const ErrorBars& errors);

/// Those of the cube at `cube`, read when they are first needed; none if the file is gone.
SharedErrorBars open_error_file(const Path& cube, const Format& format);

}  // namespace spi
