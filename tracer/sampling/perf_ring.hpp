// One perf event on the calling thread, and the ring in which the kernel leaves its records. A full
// ring overwrites its oldest records. It needs no descriptor, since the mapping keeps the event
// alive, and raises no signal.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace landfall::tracer {

class PerfRing {
 public:
  struct Record {
    std::uint32_t type = 0;  ///< PERF_RECORD_SAMPLE or PERF_RECORD_SWITCH.
    std::uint16_t misc = 0;
    std::uintptr_t address = 0;  ///< Of a sample.
    std::int64_t time_ns = 0;    ///< On the host's CLOCK_MONOTONIC.
  };

  struct Refusal {
    bool is_of_memory = false;  ///< The event was granted, but not its ring.
    int error = 0;
  };

  PerfRing() = default;
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing() { close(); }

  /// A sample for each period of the thread's CPU time, unless that ends in the kernel.
  /// `bytes` is a power of two. Throws Refusal.
  void open_timer(std::int64_t period_ns, std::size_t bytes);
  /// A record whenever the thread leaves a CPU or gets one.
  void open_switches(std::size_t bytes);
  void close();

  /// How much memory the kernel locks for a ring of this size.
  static std::size_t locked_bytes(std::size_t bytes);

  /// It changes with each record. That of a closed ring never does.
  std::uint64_t head() const { return __atomic_load_n(head_, __ATOMIC_ACQUIRE); }
  /// Appends the records that came since the last time, up to `head`, the newest first. Returns
  /// false if older ones have been overwritten.
  bool take(std::uint64_t head, std::vector<Record>& records);

 private:
  void open(perf_event_attr attributes, std::size_t bytes);
  std::uint64_t word_at(std::uint64_t position) const;

  static constexpr __u64 head_of_none = 0;

  const __u64* head_ = &head_of_none;
  perf_event_mmap_page* page_ = nullptr;
  std::size_t bytes_ = 0;
  std::uint64_t taken_ = 0;
  pid_t owner_ = 0;
};

}  // namespace landfall::tracer
