// Measures what tracing adds to a call, on one call in some 250. That depends on the machine, the
// depth of the stack, Python's frames and the number of requests, so it is measured on the
// program's own calls.
#pragma once

#include <atomic>
#include <cstdint>

#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/clock.hpp"

namespace landfall::tracer {

/// Reads the clock with no other instruction under way. An ordinary reading overlaps the work
/// around it, which would hide that work from a measurement.
inline formats::journal::Tick now_in_order() {
  finish_instructions();
  const formats::journal::Tick time = now();
  finish_instructions();
  return time;
}

/// The call that a thread is measuring. Its wrapper calls `timed_real_call` in place of MPI.
struct MeasuredCall {
  using Tick = formats::journal::Tick;

  /// Counts a call, and returns whether it is the one to measure.
  bool is_due() { return --calls_until_next == 0; }
  /// Call it when the wrapper is entered.
  void begin(void* real_function);
  /// Call it just before the wrapper returns.
  void end();

  std::uint32_t calls_until_next = 32;
  void* function = nullptr;
  Tick began = 0;
  Tick called = 0;
  Tick returned = 0;
  Tick ended = 0;
  Tick reading = 0;  ///< The cost of one of these clock readings.
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local MeasuredCall measured_call;

template <class... Words>
int timed_real_call(Words... words) {
  measured_call.called = now_in_order();
  const int code = reinterpret_cast<int (*)(Words...)>(measured_call.function)(words...);
  measured_call.returned = now_in_order();
  return code;
}

/// A rank's measurements. Any thread may call it.
class CallCostMeter {
 public:
  using Tick = formats::journal::Tick;

  /// What the trace has of the measured call.
  struct Recorded {
    Tick enter = 0;
    Tick last_pause_end = 0;
    bool is_folded = false;  ///< It is one of a run of empty polls.
  };

  /// A measurement above `longest` is discarded, since the thread has probably lost its CPU.
  void add(const MeasuredCall& call, Recorded recorded, Tick longest);
  /// Writes the mean costs, if the number of measurements has grown by a quarter since the last
  /// time.
  void write_if_due(formats::journal::DefinitionsWriter& definitions, double ns_per_tick);

 private:
  struct Sums {
    std::atomic<std::int64_t> count;
    std::atomic<std::int64_t> count_written;
    std::atomic<std::int64_t> total;
    /// The largest cost. It is left out of the mean, which one page fault would distort.
    std::atomic<std::int64_t> greatest;
    std::atomic<std::int64_t> inside;  ///< Between the call's recorded entry and return.
  };

  Sums calls_;
  Sums polls_;
};

}  // namespace landfall::tracer
