// What `landfall` says on stderr. Messages may hold any bytes.
#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

#include "model/progress.hpp"

namespace landfall::cli {

/// "landfall: MESSAGE"
void tell(std::string_view message);
/// "landfall: warning: MESSAGE"
void warn(std::string_view message);

/// One line that shows how far long work has come, if stderr is a terminal. It goes with this.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Must not outlive this object.
  model::Progress progress();

 private:
  using Clock = std::chrono::steady_clock;

  void show(std::string_view stage, double fraction);

  std::mutex mutex_;
  /// Work that is done in a blink shows nothing.
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(300);
  bool visible_ = false;
};

}  // namespace landfall::cli
