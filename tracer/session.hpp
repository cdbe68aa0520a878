// All that a rank's threads share while it records. A session is never destroyed: the program may
// call MPI from static destructors, and MPI may call back from threads of its own.
#pragma once

#include <pthread.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <vector>

#include "tracer/disk/journal_housekeeping.hpp"
#include "tracer/disk/journal_space.hpp"
#include "tracer/files/file_names.hpp"
#include "tracer/host/binding.hpp"
#include "tracer/host/peak_memory.hpp"
#include "tracer/library/communicators.hpp"
#include "tracer/library/completion_watch.hpp"
#include "tracer/library/handles.hpp"
#include "tracer/library/request_table.hpp"
#include "tracer/preload/membership.hpp"
#include "tracer/preload/own_work.hpp"
#include "tracer/ranges/control_names.hpp"
#include "tracer/ranges/range_names.hpp"
#include "tracer/sampling/sampler.hpp"
#include "tracer/sampling/thread_census_writer.hpp"
#include "tracer/stacks/sites.hpp"
#include "tracer/this_thread.hpp"
#include "tracer/thread.hpp"

namespace landfall::tracer {

/// Null whenever calls are to pass straight through.
inline std::atomic<Session*> recording_session;

class Session {
 public:
  /// Make it after MPI_Init, once `member` has two clock pairs. Throws journal::Error.
  Session(Membership& member, const SamplingConfig& sampling, int thread_level);

  Thread& thread() { return this_thread.thread != nullptr ? *this_thread.thread : attach_thread(); }
  /// The calling thread's Thread, for a file call or a range. Null if its events are not recorded.
  Thread* thread_for_events();
  /// Null if there is no such thread.
  Thread* thread_numbered(std::uint32_t number);
  bool takes_events() const { return takes_events_.load(std::memory_order_relaxed); }
  /// Stops recording file calls and ranges, as MPI_Finalize begins. It waits up to a second or so
  /// for threads that are recording one just then.
  void end_events();

  journal::PinnedPath thread_file(std::uint32_t number) const;

  Tick ticks_of(double ns) const { return static_cast<Tick>(ns / ns_per_tick_); }
  Tick housekeeping_interval() const { return housekeeping_interval_; }
  /// Neither a poll nor the gap before it is folded if it is longer than this.
  Tick longest_poll() const { return longest_poll_; }
  /// Polls that take no longer may go untimed. Zero under MPI_THREAD_MULTIPLE or bounded timing,
  /// where every poll takes the ordinary path.
  Tick longest_quick_poll() const;
  /// The kernel's coarse clock ticks 100 times a second at least.
  Tick longest_coarse_tick() const { return ticks_of(10e6); }

  /// Call it when the wrapper of this thread's `measured_call` ends.
  void end_measured_call();
  void write_call_costs() { call_costs_.write_if_due(*member.definitions, ns_per_tick_); }

  /// When MPI_Pcontrol turned recording off; zero while it is on.
  Tick off_since() const { return off_since_.load(std::memory_order_relaxed); }
  void set_off_since(Tick time) {
    off_since_ = time;
    sampler.is_recording_off = time != 0;
  }

  /// Records that the rank is alive and, now and then, a clock pair and the peak memory.
  void note_alive(Tick time);

  /// Call it inside MPI_Init, once nothing else can fail.
  void start_sampler();
  /// Tells the trace's readers if some threads have no samples.
  void write_sampling_shortfall();
  /// Call it after a library was unloaded, since another may get its addresses.
  void forget_unloaded_sites();

  /// Adds a warning to the trace, unless it has one on this topic already. Returns whether it did.
  bool warn_in_trace(const std::string& topic, const std::string& sentence);
  /// Ends recording early, and warns. The job runs on untraced.
  void stop(const std::string& reason);
  void stop(const journal::Error& error);
  /// In MPI_Finalize: writes the counts of unrecorded operations, for the calling thread and all
  /// that are outside MPI.
  void write_all_skipped();
  /// The MPI function that some other thread is inside; null if none is.
  const char* function_of_other_thread();
  /// Ends recording for good, and closes the threads' files.
  void finalize();

  Membership& member;
  journal::StateWriter state;
  JournalSpace space;
  JournalHousekeeping housekeeping{*this};
  Sites sites;
  Sampler sampler;
  Communicators communicators;
  FileNames file_names;
  RangeNames range_names;
  ControlNames control_names{*member.definitions};
  Handles handles;
  RequestTable requests;
  RequestTable matched_messages;  ///< Between MPI_Mprobe and MPI_Mrecv.
  CompletionWatch completions;
  ThreadCensusWriter census;
  Binding binding;
  PeakMemory peak_memory;
  /// Until the program's first MPI_Cancel, no status need be checked for one.
  std::atomic<bool> has_cancelled;
  /// The return addresses from which MPI was called inside another call.
  HandleMap<std::atomic_flag> inner_callers;

 private:
  Thread& attach_thread();
  /// The caller must hold `mutex_`.
  Thread& attach_journal(bool calls_mpi);

  double ns_per_tick_;
  Tick housekeeping_interval_;
  Tick longest_poll_;
  std::atomic<Tick> off_since_;
  std::atomic<bool> takes_events_ = true;
  CallCostMeter call_costs_;

  std::mutex mutex_;
  std::atomic<Tick> clock_pair_due_;
  pthread_key_t thread_exit_{};
  std::deque<Thread> threads_;
  std::vector<Thread*> idle_threads_;
  std::set<std::string> warned_topics_;
};

/// Runs the tracer's part of a call. If that fails, recording stops and the program never notices.
/// The program's own exceptions, from its error handlers, pass.
template <class Work>
void or_stop(Session& session, Work work) {
  try {
    work();
  } catch (const journal::Error& error) {
    session.stop(error);
  } catch (const std::bad_alloc&) {
    session.stop("out of memory");
  }
}

}  // namespace landfall::tracer
