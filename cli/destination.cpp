#include "cli/destination.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "cli/values.hpp"

namespace landfall::cli {
namespace {

std::array<char, PATH_MAX> unfinished_file{};

/// A signal handler, so it allocates nothing.
void remove_unfinished_file(int number) {
  unlink(unfinished_file.data());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void remove_on_signal(const std::filesystem::path& path) {
  path.native().copy(unfinished_file.data(), unfinished_file.size() - 1);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    // Under nohup, or in a shell's background, some are ignored and must stay so.
    if (std::signal(number, remove_unfinished_file) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
}

void refuse_to_replace_a_trace(const std::filesystem::path& path) {
  const std::filesystem::path kind = path.extension();
  std::error_code ignored;
  if ((kind == ".otf2" || kind == ".evt" || kind == ".def") && exists(path, ignored)) {
    throw UsageError("-o: " + path.string() + " is part of a trace, and is not overwritten");
  }
}

}  // namespace

void write_result(const std::filesystem::path& path,
                  const std::function<void(report::Output&)>& write) {
  refuse_to_replace_a_trace(path);
  // With these signals ignored, the write fails instead, which gives a message and a clean-up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  report::Output output(path, remove_on_signal);
  try {
    write(output);
    output.finish();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe || !output.is_stdout()) {
      throw;
    }
  }
}

report::TextStyle text_style_for(const report::Output& output, bool all) {
  // The tables need about 60 columns, and prose wider than 120 is hard to read.
  constexpr std::size_t narrowest = 60;
  constexpr std::size_t widest = 120;
  report::TextStyle style{.all = all};
  winsize window{};
  if (output.is_stdout() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    const char* terminal = std::getenv("TERM");
    style.width = std::clamp<std::size_t>(window.ws_col, narrowest, widest);
    style.bold = std::getenv("NO_COLOR") == nullptr && terminal != nullptr &&
                 std::string_view(terminal) != "dumb";
  }
  return style;
}

}  // namespace landfall::cli
