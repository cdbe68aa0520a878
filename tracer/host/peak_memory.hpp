// Records the most memory that the rank has had resident. It does so while the rank runs, so that
// the trace of a killed job has a lower bound. The figure is the kernel's VmHWM, which includes
// shared pages and the tracer's own memory.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "formats/journal/write/definitions_writer.hpp"

namespace landfall::tracer {

class PeakMemory {
 public:
  using Tick = formats::journal::Tick;

  /// The constructor, `check` and `record_exactly` throw journal::Error.
  PeakMemory(formats::journal::DefinitionsWriter& definitions, double ns_per_tick);

  bool is_check_due(Tick time) const { return time >= check_due_.load(std::memory_order_relaxed); }
  /// Records the peak if it has clearly grown. Any thread may call it, even inside an MPI call.
  void check(Tick time);
  /// Records any growth, however small. Call it when recording ends.
  void record_exactly();

 private:
  /// In bytes; zero if the kernel does not say.
  std::uint64_t measure();
  std::uint64_t read_high_water_mark();
  void record(std::uint64_t bytes);

  formats::journal::DefinitionsWriter& definitions_;
  Tick interval_;
  std::atomic<Tick> check_due_;

  std::mutex mutex_;
  /// getrusage also counts what ran in this process before `exec`. This is that peak, if it was
  /// higher than the program's own at the start.
  std::uint64_t inherited_ = 0;
  std::uint64_t recorded_ = 0;
  std::array<char, 8192> status_{};  ///< Not on the stack, which may be a fiber's.
};

}  // namespace landfall::tracer
