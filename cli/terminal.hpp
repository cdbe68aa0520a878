// What `landfall` says besides its results, mostly on stderr. Messages may hold any bytes.
#pragma once

#include <chrono>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>

#include "model/progress.hpp"

namespace landfall::cli {

/// "landfall: MESSAGE"
void tell(std::string_view message);
/// "landfall: warning: MESSAGE"
void warn(std::string_view message);

/// Writes a line to stdout at once, even if that is a file that someone follows.
void print_line(const std::string& line);

/// Tells what `failure` was, and returns the exit status for it.
int tell_failure(const std::exception_ptr& failure);

inline constexpr int no_terminal = -1;

/// One line on a terminal that shows how far long work has come. The destructor erases it.
class ProgressLine {
 public:
  /// On stderr if that is a terminal, and only after a delay, so that quick work shows nothing.
  ProgressLine();
  /// On this descriptor, from the first step.
  explicit ProgressLine(int terminal) : terminal_(terminal) {}
  ~ProgressLine() { erase(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Must not outlive this object.
  model::Progress progress();
  /// Erases the line, so that a message can follow. Call it only once the work has stopped.
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  void show(std::string_view stage, double fraction);

  const int terminal_;
  std::mutex mutex_;
  Clock::time_point next_update_;
  bool visible_ = false;
};

}  // namespace landfall::cli
