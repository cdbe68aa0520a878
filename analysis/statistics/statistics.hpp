// Sums over a trace or a part of it: where the time went, where requests completed, who sent what.
//
// One parallel pass over the selected calls and requests. Nothing grows with ranks x ranks but the
// matrix of a program in which all pairs really talk.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/code/computing.hpp"
#include "analysis/code/marked_ranges.hpp"
#include "analysis/files/file_totals.hpp"
#include "analysis/statistics/rows_near.hpp"
#include "model/selection.hpp"

namespace landfall::analysis {

/// Of the calls that touch the selected range, summed over ranks and threads. Time outside the
/// range is left out. Folded polls keep their count, and count only their own time.
struct CallTotals {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  ///< See analysis/statistics/call_bytes.hpp.
  Parts parts;
  model::Duration longest{};
  model::CallRef longest_call;

  model::Duration time() const { return parts.total(); }
  CallTotals& operator+=(const CallTotals& other);
};

struct FunctionRow {
  model::RegionId region;
  CallTotals totals;
};

/// Places that share a function, file and line are one row.
struct SiteRow {
  Caller site;
  CallTotals totals;
};

/// Paths whose frames share function, file, line and module are one row.
struct PathRow {
  CallSite site;
  CallTotals totals;
};

struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  Traffic& operator+=(const Traffic& other);
  friend bool operator==(Traffic, Traffic) = default;
};

struct RankRow {
  model::Rank rank;
  CallTotals totals;  ///< Of all its threads, without Init and Finalize.
  model::Duration init_and_finalize{};
  Traffic sent;
  Traffic received;
  std::size_t threads = 0;
  /// Summed over threads, each from its first sample to its last; `time` is how long that was.
  model::SchedulerReading scheduler;
};

/// The nonblocking requests that really completed inside one MPI function.
struct CompletionRow {
  model::RegionId region;  ///< Invalid for those that completed outside MPI.
  std::uint64_t receives = 0;
  std::uint64_t sends = 0;
  std::uint64_t collectives = 0;
  std::uint64_t others = 0;

  std::uint64_t total() const { return receives + sends + collectives + others; }
};

struct MatrixCell {
  model::Rank sender;
  model::Rank receiver;
  Traffic traffic;
};

/// Messages of 0 bytes, of 1, of 2 to 3, of 4 to 7, and so on.
struct SizeClass {
  std::uint64_t least_bytes = 0;
  std::uint64_t most_bytes = 0;
  Traffic traffic;
};

/// The transfers on all files of one name, or on one window.
struct ContextRow {
  model::CommunicatorId context;  ///< The first of them.
  Traffic out;                    ///< Written; or put and accumulated.
  Traffic in;                     ///< Read; or got and fetched. An atomic may count in both.
  model::Duration time{};         ///< In the calls that began them.
  std::uint64_t asked_bytes = 0;  ///< The part of `in` that is only known to have been asked for.
};

/// All that moves other than in messages. It counts where its first call touches the range.
struct OtherTraffic {
  /// What the ranks send, with a rank's share to itself.
  std::uint64_t collective_bytes = 0;
  Traffic one_sided;
  Traffic file_reads;
  std::uint64_t asked_bytes = 0;  ///< Of those: see ContextRow::asked_bytes.
  Traffic file_writes;
  std::vector<ContextRow> files;    ///< The most bytes first.
  std::vector<ContextRow> windows;  ///< The most bytes first.
  /// From origin to target, whichever way the data went.
  std::vector<MatrixCell> one_sided_matrix;
  /// Only of the collectives whose records show who got how much: see traffic.cpp.
  std::vector<MatrixCell> collective_matrix;
};

struct CallTables {
  std::vector<FunctionRow> functions;     ///< Costliest first.
  std::vector<SiteRow> sites;             ///< Costliest first.
  std::vector<PathRow> paths;             ///< Costliest first.
  std::vector<FunctionRow> without_path;  ///< The calls that have no call path.
};

/// A message counts if both of its ranks are selected and its receive completed within the range.
struct Statistics : CallTables {
  /// See Trace::has_whole_run. The time of the calls that are not loaded is of unknown kind.
  std::optional<CallTables> whole_run;
  std::vector<RankRow> ranks;              ///< The selected ones, in order.
  CallTotals totals;                       ///< The sum of those ranks' totals.
  std::vector<CompletionRow> completions;  ///< The most requests first.
  /// Nonblocking requests of which the trace does not show the call that completed them.
  std::uint64_t completions_unknown = 0;
  Traffic traffic;
  std::vector<MatrixCell> matrix;  ///< Pairs that have messages, by sender and then receiver.
  std::vector<SizeClass> sizes;    ///< Classes that have messages, smallest first.
  Computing computing;
  OtherTraffic other_traffic;
  std::vector<FileRow> files;  ///< Those that are used without MPI.
  std::vector<RangeRow> ranges;

  void fields(auto& visit) {
    visit(static_cast<CallTables&>(*this), whole_run, ranks, totals, completions,
          completions_unknown, traffic, matrix, sizes, computing, other_traffic, files, ranges);
  }
  const CallTables& widest_tables() const {
    return whole_run ? *whole_run : static_cast<const CallTables&>(*this);
  }
};

/// Collective. The result is that of all shards.
Statistics gather_statistics(const model::Trace& trace, const Matching& matching,
                             const TimeSplit& split, const model::Selection& selection = {},
                             const model::Progress& progress = {},
                             const shards::Exchange& exchange = {},
                             const FirstOpenRequest& first_open = {});

/// Whether calls of this function start or end MPI, and so are no part of the run's work.
bool is_init_or_finalize(const model::Region& region);

/// What a report or a comparison is made from.
struct AnalysedRun {
  const model::Trace& trace;
  const Analysis& analysis;
  const Statistics& statistics;
};

}  // namespace landfall::analysis
