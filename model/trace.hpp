// A loaded trace. It never changes after loading, and every analysis is a function of it.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/definitions.hpp"
#include "model/process.hpp"

namespace landfall::model {

enum class RunEnding : std::uint8_t { finalized, incomplete, unknown };

/// The circumstances of a run. Other tools' traces leave most of them empty.
struct Run {
  std::string creator;                              ///< The tool that wrote the trace.
  std::string program;                              ///< Without its folder or arguments.
  std::string library;                              ///< "Open MPI 4.1.4", "MPICH 4.0.2"
  std::string job_id;                               ///< The batch system's.
  std::optional<std::chrono::sys_seconds> started;  ///< When the recording began.
  RunEnding ending = RunEnding::unknown;
  Timing timing = Timing::reported;  ///< The worst among the ranks; each request has its own.
  std::string timing_reason;         ///< Why it is not exact.
  /// Tuning settings that differ from their defaults, by the library's own names.
  std::map<std::string, std::string> settings;
  /// What the library was really using, set or not. From Open MPI: "pml", "btl" (the transports
  /// that started, comma-separated), "mpi_yield_when_idle" (0 or 1), and those transports'
  /// eager limits, fragment sizes and progress thread, under their MCA names.
  std::map<std::string, std::string> in_force;
  /// Above 1, the own time of long runs of empty polls is an estimate. Their count is exact.
  std::uint32_t polls_per_timed_one = 1;
  std::uint32_t sample_rate = 0;  ///< For each second of CPU time; zero if nothing was sampled.
  std::string sampling_refusal;   ///< Why some rank could not sample, as the tracer said it.
  /// "openmpi", "hydra", "srun", "pals", "aprun", "flux" or "other"; empty when unknown.
  std::string launcher;
  /// Where a launcher started several processes and each was a job of one rank: how many, and what
  /// to call that launcher. Zero otherwise.
  std::uint32_t lone_processes = 0;
  std::string lone_processes_launcher;
  bool has_own_reductions = false;  ///< MPI may run the program's code inside a reduction.
};

/// How the ranks are divided among the processes, or shards, that hold a trace together.
struct Sharding {
  ShardId own{0};
  Column<Rank, ShardId> of_rank;  ///< For every rank, selected or not. Empty if there is one shard.
};

/// All is the same on every shard, but for `sharding.own` and whose events are in `ranks`.
struct Trace {
  Run run;
  Duration duration{};  ///< Of the whole trace, from its first event to its last.
  TimeRange loaded;     ///< The part that is in memory; calls that cross its edges are cut there.
  /// From the first to the last moment that any selected rank has dropped at its size limit.
  std::optional<TimeRange> gap;
  /// Whether there is a gap, no time was selected, and every rank has the totals of all its calls.
  bool has_whole_run = false;
  /// The ranks with sends or receives that have neither a row nor a count, and when those were.
  std::map<Rank, TimeRange> uncounted;
  Definitions definitions;
  Column<Rank, Process> ranks;
  std::vector<Process> other_processes;  ///< Those outside MPI_COMM_WORLD, such as a GPU's.
  std::vector<std::string> warnings;     ///< Sentences for the user, from tracer and reader.
  Sharding sharding;

  ShardId shard_of(Rank rank) const {
    return sharding.of_rank.empty() ? sharding.own : sharding.of_rank[rank];
  }
  /// Whether the rank's events, if it has any, are on this shard.
  bool is_local(Rank rank) const { return shard_of(rank) == sharding.own; }
  std::vector<Rank> local_ranks() const;

  /// If the gap is loaded, the ranks' records cover different times and cannot be compared.
  bool is_gap_loaded() const { return gap && loaded.overlap(*gap) > Duration::zero(); }
  Coverage coverage(Rank rank) const;
  bool share_a_clock(Rank a, Rank b) const {
    return a == b || (ranks[a].clock.valid() && ranks[a].clock == ranks[b].clock);
  }
  /// By how much a time on one rank, compared with a time on the other, may be wrong.
  Duration clock_error_between(Rank a, Rank b) const;

  /// The code that made the call itself; invalid where the trace does not say.
  SiteId caller_of(CallRef call) const {
    return definitions.caller(ranks[call.rank].calls.path[call.id]);
  }
  [[gnu::always_inline]] const Region& region_of(CallRef call) const {
    return definitions.regions[ranks[call.rank].calls.region[call.id]];
  }
};

}  // namespace landfall::model
