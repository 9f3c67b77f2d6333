#pragma once

#include <future>
#include <optional>
#include <thread>

#include "base/job.hpp"
#include "base/parallel.hpp"

namespace spi {

/// Work that a live stream cannot wait for. It is cancelled when this is destroyed.
template <class Result>
class Background {
 public:
  /// `work` must own all that it uses.
  void start(std::function<Result(const Job&)> work) {
    std::packaged_task task([work = std::move(work), threads = thread_count()](const std::stop_token& stop) {
      const ThreadLimit limit(threads);
      return work({stop});
    });
    result_ = task.get_future();
    thread_ = std::jthread(std::move(task));
  }

  bool busy() const { return result_.valid(); }

  /// The result, once, if it is there.
  std::optional<Result> take() {
    if (!busy() || result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
    return result_.get();
  }

 private:
  std::future<Result> result_;
  std::jthread thread_;
};

}  // namespace spi
