#pragma once

#include <string>

#include "base/job.hpp"
#include "io/stored_frame.hpp"

namespace spi {

/// The mean of the sensor frames or cubes that one location names.
struct Capture {
  Format format;  // of the first
  Cube mean;      // of frames, one plane in fractions of full scale, which is NaN where any was clipped
  int count = 0;
  double clipped_share = 0;
};

/// `levels` win over the files' own.
Capture average_frames(const std::string& location, const Levels& levels, const Job& job = {});
Capture average_cubes(const std::string& location, const CubeHints& hints, const Job& job = {});

/// Whichever of the two the location holds.
Capture average_files(const std::string& location, const Levels& levels);

/// A cube, or a picture as a cube of one or three bands in fractions of full scale.
StoredFrame read_as_cube(const Path& path);

}  // namespace spi
