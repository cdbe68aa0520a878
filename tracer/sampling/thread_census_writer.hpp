// Keeps the census of the rank's threads up to date: see journal::ThreadCensus.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "formats/journal/job/thread_scanner.hpp"
#include "formats/journal/layout/thread_census.hpp"

namespace landfall::tracer {

class ThreadCensusWriter {
 public:
  using Tick = formats::journal::Tick;

  /// Call it just before MPI_Init. The threads that start from then until it returns are the
  /// library's.
  static void note_threads_before_init();

  /// Make it after MPI_Init.
  ThreadCensusWriter(formats::journal::CensusWords& words, bool is_thread_multiple,
                     double ns_per_tick);
  /// Call it before any other member, and after the sampler has started its thread, which counts as
  /// the library's.
  void note_library_threads();

  /// Whether MPI_Init has started the calling thread.
  bool is_library_thread() const;

  /// Whether a thread has begun or ended since the last count. It makes no system call.
  bool is_out_of_date() const {
    return __atomic_load_n(living_, __ATOMIC_RELAXED) != counted_.load(std::memory_order_relaxed);
  }
  void count();

  /// The calling thread begins to write journal `number`.
  void note_attached(std::uint32_t number);
  /// The calling thread is about to end, and its journal says so already.
  void note_ending();

  /// Whether a thread that has been inside one call since `since` should call `scan`.
  bool is_scan_due_in_call(Tick since, Tick time) const {
    return is_thread_multiple_ && time > since + least_interval_ && is_scan_due(time);
  }
  bool is_scan_due(Tick time) const { return time >= scan_due_.load(std::memory_order_relaxed); }
  /// Records which threads are awake. This is slow, so only a thread that is waiting anyway calls
  /// it.
  void scan(Tick time);

 private:
  unsigned publish_count(unsigned ending);
  unsigned living_library_threads() const;

  formats::journal::CensusWords& words_;
  bool is_thread_multiple_;
  double ns_per_tick_;
  Tick least_interval_;
  const unsigned* living_;
  std::atomic<unsigned> counted_;
  unsigned library_threads_ = 0;

  std::mutex scan_mutex_;
  std::atomic<Tick> scan_due_;
  formats::journal::ThreadScanner scanner_;
};

}  // namespace landfall::tracer
