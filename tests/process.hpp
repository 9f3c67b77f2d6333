#pragma once

#include <gio/gio.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "support.hpp"

namespace spi::test {

/// Fails if it does not hold within a minute.
inline void wait_until(const std::function<bool()>& holds, const std::string& what) {
  for (int waited = 0; !holds(); ++waited) {
    expect(waited < 6000, "Waited in vain for " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

/// A line of bash that runs beside the test, with its output and errors in a file.
class Process {
 public:
  explicit Process(const std::string& command) : command_(command), log_(adopt(g_uuid_string_random()) + ".log") {
    write_file(log_, "", false);
    process_ = g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, nullptr, "bash", "-ec",
                                cat("exec >>", log_, " 2>&1\n", command).c_str(), nullptr);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    g_subprocess_force_exit(process_);
    g_object_unref(process_);
  }

  std::string output() const { return read_text(log_); }
  void wait_for_output(const std::string& part) const {
    wait_until([&] { return output().find(part) != std::string::npos; }, cat('"', part, "\" from ", command_));
  }

  /// The exit status, or −1 if a signal ended it.
  int wait() const {
    g_subprocess_wait(process_, nullptr, nullptr);
    return g_subprocess_get_if_exited(process_) ? g_subprocess_get_exit_status(process_) : -1;
  }
  int stop(int signal = SIGINT) const {
    g_subprocess_send_signal(process_, signal);
    return wait();
  }

 private:
  std::string command_;
  std::string log_;
  GSubprocess* process_;
};

/// It must end with this status. Returns what it printed.
inline std::string shell(const std::string& command, int status = 0) {
  const Process process(command);
  const int found = process.wait();
  auto output = process.output();
  expect(found == status, cat(command.substr(0, 300), " ended with ", found, ": ",
                              output.substr(output.size() - std::min<std::size_t>(output.size(), 900))));
  return output;
}

}  // namespace spi::test
