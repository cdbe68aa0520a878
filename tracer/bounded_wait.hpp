// Waiting for another thread of the program, which may never go on: a signal handler can hold it up
// for any length of time, or jump out of what it was doing.
#pragma once

#include <chrono>
#include <thread>

namespace landfall::tracer {

/// Sleeps until `is_done()`, but for no more than a second or so. Returns false if it gave up.
template <class IsDone>
bool bounded_wait_until(IsDone is_done) {
  constexpr int most_sleeps = 20'000;
  for (int sleeps = 0; sleeps < most_sleeps; ++sleeps) {
    if (is_done()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return false;
}

}  // namespace landfall::tracer
