// What the tracer keeps for one thread: its journal, its run of empty polls and its ranges.
// Housekeeping is the periodic slow work between calls, such as writing the scheduler's counters
// and flushing the window.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "formats/journal/write/thread_writer.hpp"
#include "tracer/call_cost_meter.hpp"
#include "tracer/clock.hpp"
#include "tracer/disk/segmenter.hpp"
#include "tracer/host/scheduler.hpp"
#include "tracer/library/arguments.hpp"
#include "tracer/library/mpi.hpp"
#include "tracer/library/request_table.hpp"
#include "tracer/poll_run.hpp"
#include "tracer/program_events.hpp"
#include "tracer/sampling/thread_census_writer.hpp"
#include "tracer/stacks/site_finder.hpp"

namespace landfall::tracer {

class Session;

/// A call whose callbacks may call MPI. Its Enter is withdrawn for each inner call: see
/// callbacks.hpp.
struct OuterCall {
  std::optional<std::uint32_t> site;  ///< Nothing while recording is off.
  std::uintptr_t first_argument = 0;
  journal::PackedOperation begun;
  std::optional<MPI_Comm> freed;
};

class Thread {
 public:
  /// The most bytes written between two checks for room: an Enter, two operations and a Return.
  static constexpr std::size_t room_for_a_step = 256;
  /// Enough for an ordinary call's results too, so that the window is emptied between calls.
  static constexpr std::size_t room_for_a_call = 4 * room_for_a_step;

  Thread(Session& session, std::uint32_t number, std::size_t window_bytes);

  /// Binds this object to the calling thread. It is reused once its earlier thread has ended.
  void attach();
  /// Call it at the thread's first MPI call, which may come after its first file call or range.
  void attach_to_mpi();
  /// Call it when the thread ends.
  void detach();
  /// Closes its files.
  void close();
  /// The MPI function that its thread is inside, or null. Any thread may call it while it holds the
  /// session's mutex, which keeps this one from detaching.
  const char* function_under_way() const {
    return function_ != nullptr ? std::atomic_ref(*function_).load() : nullptr;
  }

  std::uint32_t number() const { return number_; }
  journal::ThreadWriter& journal() { return journal_; }
  SiteFinder& sites() { return sites_; }
  ProgramEvents& events() { return events_; }
  /// Learning a new stack takes long enough to be recorded as a pause, if `may_pause`.
  std::uint32_t site_of(const char* function, Caller caller, bool may_pause) {
    const std::uint32_t site = sites_.find(function, caller);
    return site != SiteFinder::unknown ? site : learn_site(function, caller, may_pause);
  }
  /// Any thread may call it.
  void forget_stacks() { sites_.forget(); }
  /// The size of one element; zero unless `type` is one that is_safe_type accepts.
  std::uint64_t size_of(MPI_Datatype type) {
    if (type == predefined_type_) [[likely]] {
      return predefined_size_;
    }
    return ask_size_of(type);
  }
  /// The size of `count` elements that a call has accepted.
  std::uint64_t accepted_size(MPI_Count count, MPI_Datatype type) {
    const std::uint64_t size = count > 0 ? size_of(type) : 0;
    return size != 0 ? size * static_cast<std::uint64_t>(count) : bytes_of(count, type);
  }
  /// As has_gaps, but quick for the predefined type that was sent last.
  bool is_scattered(MPI_Count count, MPI_Datatype type) const {
    return type != predefined_type_ && count > 0 && has_gaps(count, type);
  }
  journal::RequestNumber new_request() { return ++last_request_; }

  /// Does the housekeeping that is due, makes room for a call, and returns the time.
  Tick begin_call() {
    const Tick time = now();
    note_entry(time);
    if (time >= housekeeping_due_ || !journal_.has_room(room_for_a_call) ||
        census_.is_out_of_date()) [[unlikely]] {
      return do_housekeeping(time);
    }
    return time;
  }

  /// Whether an event at `time` can do without `prepare_for_event`.
  bool is_ready_for_event(Tick time) const {
    return time < event_housekeeping_due_ && journal_.has_room(ProgramEvents::room_for_an_event) &&
           !events_.has_handed_ends();
  }
  /// Makes room, and does the housekeeping that is due. In a signal handler, which may have
  /// interrupted malloc, it skips what can wait.
  void prepare_for_event(Tick time, bool may_be_in_handler);
  /// Runs `write` on the thread's events, once it is ready for one.
  template <class Write>
  void write_event(Write write) {
    polls_.end();
    write(events_);
    journal_.commit();
  }

  /// Has the next call write the scheduler's counters, however recent they are.
  void do_housekeeping_soon() { housekeeping_due_ = event_housekeeping_due_ = 0; }

  /// Call it before each record for which begin_call has not made room.
  void make_room() {
    if (!journal_.has_room(room_for_a_step)) [[unlikely]] {
      const Tick begin = now();
      flush();
      pause_since(begin);
    }
  }

  /// Records the time since `begin` as the tracer's own.
  void pause_since(Tick begin);

  void fold_poll(std::uint32_t site, Tick enter, Tick returned) {
    if (!events_.has_run() || !events_.add_poll(site, enter, returned)) [[likely]] {
      note_if_steady(polls_.add(journal_, site, enter, returned));
    }
  }

  /// Folds a poll that has just returned empty. Returns false if it was too long to be folded.
  [[gnu::always_inline]] bool fold_quick_poll(PollRun::Member& member, Tick enter) {
    if (polls_.may_go_untimed(member, enter)) [[likely]] {
      last_return = polls_.add_untimed(member, enter);
      return true;
    }
    const Tick returned = now();
    if (returned - enter > longest_poll_) [[unlikely]] {
      return false;
    }
    note_if_steady(polls_.add_timed(member, enter, returned));
    last_return = returned;
    return true;
  }

  /// Call it before any record that is not part of a run of polls or of events.
  void end_runs() {
    polls_.end();
    if (events_.is_active()) [[unlikely]] {
      end_events();
    }
  }
  void end_poll_run() { polls_.end(); }

  /// The run's entry for polls from this caller. Null if the poll must take the ordinary path.
  [[gnu::always_inline]] PollRun::Member* quick_poll(const char* function, Caller caller) {
    const std::uint32_t site = polls_.is_open() && polls_.allows_quick_polls()
                                   ? sites_.find(function, caller)
                                   : SiteFinder::unknown;
    return site != SiteFinder::unknown ? polls_.find(site) : nullptr;
  }

  /// Whether a poll at `time` follows the last one closely, and has no housekeeping to do.
  bool continues_run(Tick time) {
    note_entry(time);
    return time <= last_return + longest_poll_ && time < housekeeping_due_;
  }

  /// What was recorded of the call that has just ended.
  CallCostMeter::Recorded last_call() const {
    return {last_entry_, last_pause_end_, polls_.is_open()};
  }

  /// Counts an operation that is not recorded, to keep its place in the order of matching.
  void skip(journal::PackedOperation operation, Tick place);
  /// For a truncated receive, which is no message but still has a place in the order of matching.
  void skip_truncated(journal::PackedOperation receive, Tick place);
  /// Skips the first `count` of `unrecorded`.
  void skip_unrecorded(std::size_t count, Tick place);
  /// Writes the counts of skipped operations. Do not call it between a call's Enter and its Return.
  void write_skipped();
  bool has_skipped() const { return !skipped_.empty(); }

  Tick last_return = 0;
  /// Held by value, since a longjmp can leave the outer call without running its destructors.
  std::optional<OuterCall> outer_call;
  /// What the call in progress began while recording was off.
  std::array<journal::Operation, 2> unrecorded;
  // Reused by each Wait, Test, Start and neighbourhood collective.
  std::vector<std::uint64_t> handles;
  std::vector<OpenRequest*> claimed;
  std::vector<MPI_Status> statuses;
  std::vector<PersistentOperation> starting;
  std::vector<journal::PackedOperation> neighbour_parts;

 private:
  std::uint32_t learn_site(const char* function, Caller caller, bool may_pause);
  std::uint64_t ask_size_of(MPI_Datatype type);
  Tick do_housekeeping(Tick begin);
  void write_counters(Tick time);
  void count_skipped(journal::RecordType type, journal::PackedOperation operation, Tick place);
  void flush();
  void begin_segment_if_due(Tick time);
  void end_events();
  void end_handed_ranges();

  void note_entry(Tick time) {
    last_entry_ = time;
    polls_.note_entry(time);
  }

  /// Has the next housekeeping note in the trace, once, that some polls are not timed.
  void note_if_steady(bool is_steady) {
    if (is_steady && !has_untimed_polls_) [[unlikely]] {
      has_untimed_polls_ = true;
      do_housekeeping_soon();
    }
  }

  Session& session_;
  ThreadCensusWriter& census_;
  std::uint32_t number_;
  const char** function_ = nullptr;
  journal::ThreadWriter journal_;
  Segmenter segmenter_;
  journal::RequestNumber last_request_;
  Tick housekeeping_due_ = 0;
  Tick event_housekeeping_due_ = 0;
  Tick write_back_due_ = 0;
  SchedulerProbe scheduler_;
  SiteFinder sites_;
  /// The last predefined type that was sent. Any other's handle can be freed and used again.
  MPI_Datatype predefined_type_{};
  std::uint64_t predefined_size_ = 0;

  ProgramEvents events_;
  PollRun polls_;
  Tick longest_poll_;
  bool has_untimed_polls_ = false;
  bool has_told_of_untimed_polls_ = false;
  Tick last_entry_ = 0;
  Tick last_pause_end_ = 0;

  using Channel = std::tuple<Tick, journal::RecordType, journal::Kind, std::uint32_t, std::int32_t,
                             std::int32_t>;
  std::map<Channel, std::uint64_t> skipped_;
};

}  // namespace landfall::tracer
