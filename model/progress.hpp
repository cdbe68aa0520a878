// How long work tells its caller where it stands, and learns that it should stop.
#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <string_view>

namespace landfall::model {

struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

struct Progress {
  /// May be empty. Worker threads call it, several at once.
  std::function<void(std::string_view stage, double fraction)> on_step;
  std::stop_token stop;

  /// Throws Cancelled once a stop was requested.
  void step(std::string_view stage, double fraction) const {
    if (stop.stop_requested()) {
      throw Cancelled();
    }
    if (on_step) {
      on_step(stage, fraction);
    }
  }
};

}  // namespace landfall::model
