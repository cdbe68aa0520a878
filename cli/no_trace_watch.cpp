#include "cli/no_trace_watch.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "cli/terminal.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
using formats::journal::change_stamp;

// Older headers lack this. The number is the same on every processor.
constexpr long pidfd_open_call = 434;

/// The helper must not hold the rank's descriptors open: a launcher waits for them to close.
void close_all_but(int kept) {
  std::vector<int> open;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : open) {
    if (descriptor != kept && descriptor != STDERR_FILENO) {
      close(descriptor);
    }
  }
}

/// If the output is not writable, the tracer has already warned of that.
bool is_writable(fs::path output) {
  std::error_code ignored;
  while (!fs::exists(output, ignored) && output.has_relative_path()) {
    output = output.parent_path();
  }
  return fs::is_directory(output, ignored) && access(output.c_str(), W_OK) == 0 &&
         fs::space(output, ignored).available > 0;
}

void watch(int process, const fs::path& output, fs::file_time_type stamp,
           const std::string& program) {
  // Check often at first, to notice an output folder that exists only briefly.
  constexpr int longest_wait_ms = 500;
  int wait_ms = 10;
  close_all_but(process);
  pollfd ending{.fd = process, .events = POLLIN};
  for (bool has_ended = false; change_stamp(output) == stamp;) {
    if (has_ended) {
      if (is_writable(output)) {
        warn("no trace was written: " + program +
             " never called MPI_Init, or not through a shared MPI library that a tracer here fits");
      }
      return;
    }
    has_ended = poll(&ending, 1, wait_ms) > 0;
    wait_ms = std::min(wait_ms + 1, longest_wait_ms);
  }
}

}  // namespace

bool watch_for_no_trace(const fs::path& output, const std::string& program) {
  const fs::file_time_type stamp = change_stamp(output);
  const auto process = static_cast<int>(syscall(pidfd_open_call, getpid(), 0));
  if (process < 0) {
    return false;
  }
  const pid_t child = fork();
  if (child == 0) {
    if (fork() == 0) {
      watch(process, output, stamp, program);
    }
    std::_Exit(0);
  }
  close(process);
  return child > 0 && waitpid(child, nullptr, 0) == child;
}

}  // namespace landfall::cli
