#pragma once

#include "base/error.hpp"
#include "io/cube_file.hpp"
#include "io/sequence.hpp"

namespace spi {

/// Writes a stream's frames, each under its frame's number.
class Recorder {
 public:
  Recorder(const std::string& location, bool overwrite) : pattern_(location), overwrite_(overwrite) {
    // Which numbers will come is not known yet.
    check_frame_writable(pattern_.name_of(0), overwrite || pattern_.numbered());
  }

  void write(const Frame& frame) {
    const auto path = pattern_.name_of(frame.stamp.number);
    if (written_ && !pattern_.numbered() && !overwrite_) {
      throw Error(Fault::settings, path.string(),
                  " holds the first frame, and a second one has come. Put %05d in the name to keep them all, or set "
                  "overwrite=true to keep the last.");
    }
    write_frame(path, frame, overwrite_);
    written_ = true;
  }

 private:
  NamePattern pattern_;
  bool overwrite_;
  bool written_ = false;
};

}  // namespace spi
