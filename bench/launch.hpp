#pragma once

#include <functional>
#include <string>

#include "io/files.hpp"

namespace spi::bench {

struct Run {
  double seconds;
  double peak_megabytes;
  std::string output;
};

/// Runs a command line, without a shell. Throws if it fails.
Run run(const std::string& command);

inline Run launch(const std::string& pipeline) { return run("gst-launch-1.0 -q " + pipeline); }

/// With start-up left out: between two frames' arrivals, once the pipeline has settled. It must not end by itself.
/// `prefix` goes before gst-launch-1.0.
double seconds_per_frame(const std::string& pipeline, const std::string& prefix = "");

double median_seconds(const std::function<void()>& work);

/// Makes a temporary folder the current one, for as long as it lives.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

 private:
  Path before_;
  Path folder_;
};

using Part = std::pair<std::string, void (*)()>;

/// Runs the parts that the arguments name, or else all.
int run_parts(const std::vector<Part>& parts, int argc, char** argv);

/// Runs a benchmark's body, and reports what it throws.
int guarded(const std::function<void()>& body);

}  // namespace spi::bench
