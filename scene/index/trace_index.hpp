// All that is prepared once for a trace, so that a frame's cost follows its pixels.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/code/telling_frames.hpp"
#include "scene/index/access_lanes.hpp"
#include "scene/index/code_tree.hpp"
#include "scene/index/flights.hpp"
#include "scene/index/lanes.hpp"
#include "scene/index/mean_calls.hpp"

namespace landfall::scene {

/// The ranks by their numbers, and after them the processes outside MPI.
using ProcessId = model::Id<struct ProcessTag>;

constexpr ProcessId process_of(model::Rank rank) {
  return ProcessId(rank.index());
}

struct ThreadIndex {
  model::TimeRange alive;  ///< When the thread existed, as far as the trace shows.
  BlockTree calls;
  std::vector<BlockTree> levels;
  BlockTree file_calls;
  BlockTree pauses;
  BlockTree off_cpu;
  /// Nonblocking requests that are known to have completed on it, in the order of completion.
  model::Rows<model::RequestId> completions;
  BlockTree completion_tree;
};

struct ProcessIndex {
  model::Column<model::ThreadId, ThreadIndex> threads;
  /// The one with most calls, which a closed row shows. Invalid if there are no threads.
  model::ThreadId main_thread;
  BlockTree recording_off;
  BlockTree critical_path;
  Lanes lanes;
  Flights flights;
  std::vector<AccessLane> access_lanes;
};

/// What occurs anywhere in the trace, and so belongs in the legend.
struct Contents {
  std::array<bool, category_count> categories{};
  bool requests = false;
  bool known_completions = false;
  bool off_cpu = false;
  bool pauses = false;

  friend bool operator==(const Contents&, const Contents&) = default;
};

/// The part of a TraceIndex that takes a pass over the events. `processes` is filled for those of
/// this shard, and the rest covers all shards.
struct DrawingTables {
  CodeUse code;
  model::Column<ProcessId, ProcessIndex> processes;
  std::vector<Totals> overview;
  Contents contents;
  /// Empty where a frame is quick without them, and on one of several shards.
  std::vector<MeanCalls> means;
};

/// What the ranks are grouped by, where a group has one row.
enum class Folding : std::uint8_t { none, host, role };

struct Group {
  std::string name;  ///< Empty for a process that belongs to no host or role, and stands alone.
  std::vector<ProcessId> members;
};

/// See kept_figures_of.
struct KeptFigures {
  std::mutex mutex;
  std::pair<std::size_t, model::TimeRange> key;
  std::shared_ptr<const model::Column<ProcessId, double>> figures;
};

/// Refers to the trace and the analysis, which must outlive it. Threads may share one.
class TraceIndex {
 public:
  static constexpr std::size_t overview_columns = 2048;

  /// Of an analysis of Depth::timeline it shows no requests. Collective, but only the index of a
  /// whole trace can be drawn. Throws model::Cancelled when `progress` asks it to stop.
  TraceIndex(const model::Trace& trace, const analysis::Analysis& analysis,
             const model::Progress& progress = {}, const shards::Exchange& exchange = {});
  TraceIndex(const model::Trace& trace, const analysis::Analysis& analysis, DrawingTables tables);

  const DrawingTables& tables() const { return tables_; }
  bool is_preview() const { return analysis_.depth == analysis::Depth::timeline; }
  const model::Trace& trace() const { return trace_; }
  const analysis::Analysis& analysis() const { return analysis_; }
  const analysis::TellingFrames& frames() const { return frames_; }
  const CodeTree& code() const { return code_; }
  const Contents& contents() const { return tables_.contents; }
  /// All the time that can be shown.
  model::TimeRange bounds() const;

  /// Whether the trace goes on after the loaded part, so that what is unfinished is merely cut.
  bool is_cut() const { return trace_.loaded.end < trace_.duration; }
  /// Whether only a part of the trace's time was loaded.
  bool is_partial() const;

  const model::Process& process(ProcessId id) const;
  const ProcessIndex& of(ProcessId id) const { return tables_.processes[id]; }
  /// Invalid for a process outside MPI.
  model::Rank rank_of(ProcessId id) const;
  /// "rank 3", or the name of a process outside MPI.
  std::string label_of(ProcessId id) const;
  /// Empty when unknown.
  std::string_view host_of(ProcessId id) const;

  /// The loaded processes from the top of the timeline down: ranks by host, then the others.
  const std::vector<ProcessId>& order() const { return order_; }
  /// The process's index in `order()`, or `order().size()` if it was not loaded.
  std::size_t position_of(ProcessId id) const { return positions_[id]; }
  /// Each loaded process is in exactly one group. Folding::none has a single group.
  const std::vector<Group>& groups(Folding folding) const {
    return groups_.at(static_cast<std::size_t>(folding));
  }
  KeptFigures& kept_figures() const { return *kept_figures_; }

  CallTrack calls_of(ProcessId id, model::ThreadId thread) const;
  RangeTrack critical_path_of(ProcessId id) const;
  /// For each of `overview_columns` equal parts of `bounds`, each Category's share of the main
  /// threads' time, from 0 to 1.
  const std::vector<Totals>& overview() const { return tables_.overview; }

 private:
  ProcessIndex index_process(ProcessId id) const;
  void arrange();
  void group();

  const model::Trace& trace_;
  const analysis::Analysis& analysis_;
  analysis::TellingFrames frames_;
  DrawingTables tables_;
  CodeTree code_;
  model::Column<model::RegionId, Category> categories_;
  std::vector<ProcessId> order_;
  model::Column<ProcessId, std::size_t> positions_;
  std::array<std::vector<Group>, 3> groups_;  ///< By Folding.
  std::unique_ptr<KeptFigures> kept_figures_ = std::make_unique<KeptFigures>();
};

}  // namespace landfall::scene
