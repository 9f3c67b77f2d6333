#include "launch.hpp"

#include <glib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <iostream>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace spi::bench {
namespace {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Run run(const std::string& command) {
  g_auto(GStrv) words = nullptr;
  Run result{};
  int status = -1;
  rusage usage{};
  result.seconds = seconds_of([&] {
    GPid child = 0;
    int output = -1;
    const auto flags = static_cast<GSpawnFlags>(G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD);
    if (!g_shell_parse_argv(command.c_str(), nullptr, &words, nullptr) ||
        !g_spawn_async_with_pipes(nullptr, words, nullptr, flags, nullptr, nullptr, &child, nullptr, &output, nullptr,
                                  nullptr))
      return;
    std::array<char, 4096> chunk{};
    for (ssize_t got = 0; (got = read(output, chunk.data(), chunk.size())) > 0;)
      result.output.append(chunk.data(), got);
    close(output);
    wait4(child, &status, 0, &usage);
  });
  if (status != 0) throw Error(Fault::stream, "This failed: ", command);
  result.peak_megabytes = static_cast<double>(usage.ru_maxrss) / 1024;
  return result;
}

double seconds_per_frame(const std::string& source, const std::string& stages, int frames) {
  const auto timed = [&](int count) {
    return launch(cat(source, stages.empty() ? "" : " ! ", stages, " ! fakesink num-buffers=", count)).seconds;
  };
  std::vector<double> costs(3);
  for (auto& cost : costs) cost = (timed(frames + 2) - timed(2)) / frames;
  return quantile(costs, 0.5);
}

double median_seconds(const std::function<void()>& work) {
  std::vector<double> times(7);
  for (auto& time : times) time = seconds_of(work);
  return quantile(times, 0.5);
}

Scratch::Scratch()
    : before_(std::filesystem::current_path()), folder_(adopt(g_dir_make_tmp("gst-spi-XXXXXX", nullptr))) {
  std::filesystem::current_path(folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::current_path(before_, ignored);
  std::filesystem::remove_all(folder_, ignored);
}

int guarded(const std::function<void()>& body) {
  try {
    const Scratch scratch;
    body();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace spi::bench
