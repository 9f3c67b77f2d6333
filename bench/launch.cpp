#include "launch.hpp"

#include <glib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <iostream>

#include "base/text.hpp"
#include "numeric/statistics.hpp"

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

double seconds_per_frame(const std::string& pipeline, const std::string& prefix) {
  // The sink's log tells when each frame came.
  const auto arrivals = [&](int frames) {
    run(cat("env GST_DEBUG=basesink:5 GST_DEBUG_NO_COLOR=1 GST_DEBUG_FILE=sink.log ", prefix, "gst-launch-1.0 -q ",
            pipeline, " ! fakesink num-buffers=", frames));
    const auto log = read_text("sink.log");
    std::vector<double> times;
    for (const auto line : lines_of(log)) {
      if (line.find("rendering object") == std::string_view::npos) continue;
      const auto clock = split(line.substr(0, line.find(' ')), ":");
      times.push_back(60 * parse_number(clock.at(1)).value() + parse_number(clock.at(2)).value());
    }
    if (std::ssize(times) < frames) throw Error(Fault::stream, "This gave too few frames: ", pipeline);
    // The median of runs of frames, so that neither a pause of the machine nor a slow start counts.
    const std::size_t stride = times.size() / 8;
    std::vector<double> costs;
    for (std::size_t at = 2 * stride; at + stride < times.size(); at += stride)
      costs.push_back((times[at + stride] - times[at]) / static_cast<double>(stride));
    return quantile(costs, 0.5);
  };
  const double rough = arrivals(24);
  return rough > 0.025 ? rough : arrivals(static_cast<int>(std::min(0.8 / rough, 2000.0)));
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

int run_parts(const std::vector<Part>& parts, int argc, char** argv) {
  const std::vector<std::string> asked(argv + 1, argv + argc);
  return guarded([&] {
    std::vector<std::string> names;
    std::ranges::transform(parts, std::back_inserter(names), &Part::first);
    for (const auto& name : asked) {
      if (std::ranges::count(names, name) == 0)
        throw Error(Fault::settings, "There is no part ", name, ". Choose from ", join(names, ", "), ".");
    }
    for (const auto& [name, measure] : parts) {
      if (!asked.empty() && std::ranges::count(asked, name) == 0) continue;
      std::cout << "\n## " << name << "\n\n";
      measure();
      std::cout.flush();
    }
  });
}

}  // namespace spi::bench
