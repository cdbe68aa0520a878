// All that a trace holds about one process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/accesses.hpp"
#include "model/calls.hpp"
#include "model/collectives.hpp"
#include "model/coverage.hpp"
#include "model/file_calls.hpp"
#include "model/requests.hpp"
#include "model/samples.hpp"

namespace landfall::model {

/// The scheduler's counters for one thread, cumulative from an arbitrary start.
struct SchedulerReading {
  Time time{};
  Duration cpu_time{};
  Duration run_queue_wait{};  ///< Ready to run, but given no CPU.
  std::uint64_t involuntary_switches = 0;
  std::uint64_t migrations = 0;
  Duration process_cpu_time{};  ///< Of all threads; zero where the trace does not say.
};

/// The program's own regions or ranges at one depth of nesting: in order, never overlapping.
struct RegionLevel {
  /// Listed for each item that does not stand for exactly one entry. With several entries it is a
  /// fold: see FileCall. With none it is one piece of a range that was cut, and another piece has
  /// the entry.
  struct Count {
    std::uint32_t item = 0;
    std::uint32_t entries = 0;
  };

  Rows<Time> enter;
  Rows<Time> leave;
  Rows<RegionId> region;
  Rows<Count> counts;  ///< Ordered by item.

  /// A binary search.
  std::uint32_t entries_of(std::size_t item) const;
};

struct Thread {
  std::string name;
  IdRange<CallId> calls;
  /// Its last call had not returned when the record ended; `leave` is then a lower bound.
  bool ends_inside_call = false;
  /// Another tool has recorded its functions in `levels`. Otherwise those have only ranges.
  bool is_instrumented = false;
  std::vector<RegionLevel> levels;   ///< Outermost first.
  Rows<FileCall> file_calls;         ///< In order, never overlapping, and outside MPI.
  Rows<TimeRange> pauses;            ///< The tracer's own work, in order.
  Rows<SchedulerReading> scheduler;  ///< In order.
  Rows<Sample> samples;              ///< In order.
  bool is_worker = false;            ///< It is not its process's first, and never calls MPI.
};

/// A probe that found a message or, in an unfinished call, was still looking for one.
struct Probe {
  CallId call;
  Rank peer;  ///< Invalid for MPI_ANY_SOURCE in an unfinished call.
  std::int32_t tag = 0;
  CommunicatorId communicator;
};

/// Operations that took place but have no rows, because recording was off or the reader was asked
/// for a later part. They keep their places in the order of matching.
struct Skipped {
  /// The operations follow all rows that were posted before this time, and precede the others.
  Time time{};
  RequestKind kind = RequestKind::send;  ///< Send, receive or collective.
  CommunicatorId communicator;
  Rank peer;
  std::int32_t tag = 0;
  std::uint64_t count = 0;
  /// Receives that failed with MPI_ERR_TRUNCATE. Each used up a send, and leaves no gap.
  bool truncated = false;
};

/// All of a process's calls from one path, on record or not.
struct PathTotal {
  RegionId region;
  PathId path;
  std::uint64_t count = 0;
  Duration time{};
  std::uint64_t bytes = 0;
};

enum class Ending : std::uint8_t {
  unknown,       ///< Another tool's trace.
  finalized,     ///< It reached MPI_Finalize, and so did every other rank.
  killed,        ///< It ended in any other way.
  running,       ///< It was alive when its journal was read.
  stopped,       ///< The record ends early (full disk, damage); the process went on.
  missing,       ///< There is no record of it: it was not traced, or its files are lost.
  undetermined,  ///< Killed or running: the host that read its journal could not tell which.
};

/// Whether the record breaks off at the last moment that is known of the process, short of
/// MPI_Finalize. What it was doing then is what it was doing at the end.
constexpr bool is_interrupted(Ending ending) {
  return ending == Ending::killed || ending == Ending::running || ending == Ending::undetermined;
}

/// Whether a thread outside MPI could still release one that is blocked in it, when an interrupted
/// record ends. This includes threads that have never called MPI, and so have no record.
enum class OtherThreads : std::uint8_t {
  unknown,
  /// There are no such threads, the thread level forbids them to call MPI, or they wait without a
  /// timeout for the blocked thread itself.
  cannot_act,
  may_act,
};

struct Placement {
  HostId host;
  std::vector<std::uint32_t> allowed_cpus;  ///< Empty when unknown.
  /// For each allowed CPU, the lowest-numbered hardware thread of its core.
  std::vector<std::uint32_t> cores;
  std::optional<double> cpu_quota;  ///< In CPUs, from a cgroup.
  std::string quota_group;          ///< Equal for a host's ranks that share one quota.
  std::uint32_t host_cpus = 0;      ///< Zero when unknown.
  /// The cores of the host to which a launcher may bind this job's ranks; zero when unknown.
  std::uint32_t available_cores = 0;
  /// The cores that the batch system or the launcher was told to give this rank, and all ranks on
  /// its host together. Zero where it does not say.
  std::uint32_t given_cores = 0;
  std::uint32_t given_cores_on_host = 0;
  /// Empty unless the binding changed after MPI_Init: `allowed_cpus` is then the later one.
  std::vector<std::uint32_t> cpus_at_start;
  /// The variables that were set at MPI_Init for the threads of OpenMP and the BLAS, such as
  /// OMP_NUM_THREADS and OMP_PLACES. Nothing where the trace does not record them.
  std::optional<std::map<std::string, std::string>> thread_variables;
  /// The outermost level of OMP_NUM_THREADS, within OMP_THREAD_LIMIT; zero if it was not set. The
  /// program may still choose another number, or not use OpenMP at all.
  std::uint32_t openmp_threads = 0;
};

/// What the tracer added to each of a rank's calls, on average. Zero where the trace does not say.
struct TracingCost {
  Duration inside{};   ///< Within the call's recorded time.
  Duration outside{};  ///< Between that and the calls around it.
};

/// The members up to `gaps_on_its_shard` are known on every shard. The others are its events, and
/// are empty on all shards but its own.
struct Process {
  std::string name;
  Placement placement;
  Ending ending = Ending::unknown;
  OtherThreads other_threads = OtherThreads::unknown;
  bool selected = true;    ///< False when the reader was asked for other ranks; it is then empty.
  TimeRange recorded;      ///< From its first event to the last moment that is known of it.
  Duration clock_error{};  ///< Its times may differ from rank 0's clock by this much.
  ClockId clock;  ///< Equal for ranks that read one clock; invalid where that is not known.
  /// The most that was resident, the tracer's memory included; zero when unknown. It is a lower
  /// bound unless the process finalized.
  std::uint64_t peak_memory_bytes = 0;
  TracingCost call_cost;
  TracingCost poll_cost;             ///< Of each poll in a Fold.
  std::optional<TimeRange> dropped;  ///< At the size limit; it may lie outside what is loaded.
  Gaps gaps_on_its_shard;            ///< Read it through Trace::coverage.

  Rows<TimeRange> recording_off;  ///< By MPI_Pcontrol, or dropped; in order.
  bool lacks_counts = false;  ///< `skipped` may lack some operations, even before what is loaded.
  /// Filled only where Trace::has_whole_run. A path may have several entries.
  std::vector<PathTotal> whole_run;
  Column<ThreadId, Thread> threads;
  Calls calls;
  Requests requests;
  Collectives collectives;
  Accesses accesses;
  Rows<Probe> probes;     ///< Ordered by call.
  Rows<Skipped> skipped;  ///< Ordered by time.
  Lenders lenders;

  /// A worker's samples and its events are two entries of `threads`, and count once.
  std::size_t thread_count() const;
  [[gnu::always_inline]] Time posted(RequestId id) const {
    return calls.enter[requests.posted_in[id]];
  }
  /// When the program was told; `never` for a pending request.
  [[gnu::always_inline]] Time reported(RequestId id) const {
    const CallId call = requests.reported_in[id];
    return call.valid() && requests.traits[id].outcome != Outcome::pending ? calls.leave[call]
                                                                           : never;
  }
  /// The earliest time at which it can have completed.
  Time completed_earliest(RequestId id) const;
  Request request(RequestId id) const;
  /// From the entry of its first call to the return of its last, or to the end of the record.
  TimeRange life_of(const Access& access) const {
    return {calls.enter[access.begun_in],
            access.ended_in.valid() ? calls.leave[access.ended_in] : recorded.end};
  }

  /// Whether `off`, an entry of `recording_off`, was dropped at the size limit.
  bool is_dropped(TimeRange off) const {
    return dropped && dropped->overlap(off) > Duration::zero();
  }
  ThreadId thread_of(CallId id) const {
    const auto is_earlier = [id](const Thread& thread) { return thread.calls.last <= id; };
    const auto found = threads.size() == 1
                           ? threads.begin()
                           : std::partition_point(threads.begin(), threads.end(), is_earlier);
    return ThreadId(static_cast<std::size_t>(found - threads.begin()));
  }
  bool has_several_threads_in_mpi() const;
  /// Whether the call had not returned when the record ended.
  bool is_unfinished(CallId id) const {
    const Thread& thread = threads[thread_of(id)];
    return thread.ends_inside_call && id.next() == thread.calls.last;
  }
};

}  // namespace landfall::model
