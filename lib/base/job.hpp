#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <string_view>

namespace spi {

struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

/// How long work learns that it should stop, and says how far it is.
struct Job {
  std::stop_token stop = {};
  std::function<void(double fraction, std::string_view activity)> on_progress = {};

  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  void advance(double fraction, std::string_view activity) const {
    check();
    if (on_progress) on_progress(fraction, activity);
  }
};

}  // namespace spi
