#pragma once

#include <memory>
#include <mutex>

#include "common/handles.hpp"

namespace spi::gst {

/// gst-launch-1.0 quits its main loop from the thread that posts an error. If the loop has not started yet, that does
/// nothing, and the loop then runs for good. So an error from before the default main loop's first turn is posted again
/// in that turn. A program that has stopped the pipeline by then, or runs no such loop, sees the error once.
class EarlyError {
 public:
  /// From the start of a stream.
  EarlyError();
  EarlyError(const EarlyError&) = delete;
  EarlyError& operator=(const EarlyError&) = delete;
  ~EarlyError();

  /// Before the error is posted, from any thread.
  void remember(GstMessage* error);

 private:
  struct Shared {
    std::mutex mutex;
    Ref<GstMessage> error;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  GSource* first_turn_;
};

}  // namespace spi::gst
