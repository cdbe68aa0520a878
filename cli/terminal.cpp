#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "cli/exit_status.hpp"
#include "cli/values.hpp"
#include "report/escape.hpp"

namespace landfall::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr std::chrono::milliseconds between_updates{100};
constexpr std::chrono::milliseconds before_first_update{300};

}  // namespace

void tell(std::string_view message) {
  std::fputs(fmt::format("landfall: {}\n", report::printable(message)).c_str(), stderr);
}

void warn(std::string_view message) {
  tell(fmt::format("warning: {}", message));
}

void print_line(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

int tell_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    tell(error.what());
    return exit_status::wrong_usage;
  } catch (const std::bad_alloc&) {
    tell("out of memory; --begin, --end and --ranks load only a part of a trace");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return exit_status::failed;
}

ProgressLine::ProgressLine()
    : terminal_(isatty(STDERR_FILENO) != 0 ? STDERR_FILENO : no_terminal),
      next_update_(Clock::now() + before_first_update) {}

void ProgressLine::erase() {
  if (std::exchange(visible_, false)) {
    dprintf(terminal_, "%s", erase_line);
  }
}

model::Progress ProgressLine::progress() {
  if (terminal_ == no_terminal) {
    return {};
  }
  return {.on_step = [this](std::string_view stage, double fraction) { show(stage, fraction); }};
}

void ProgressLine::show(std::string_view stage, double fraction) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock() || Clock::now() < next_update_) {
    return;
  }
  next_update_ = Clock::now() + between_updates;
  visible_ = true;
  dprintf(terminal_, "%s", fmt::format("{}{}: {:.0f}%", erase_line, stage, fraction * 100).c_str());
}

}  // namespace landfall::cli
