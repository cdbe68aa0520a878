// What code one thread was running: at a moment, between two calls, and when it was sampled.
#pragma once

#include <algorithm>
#include <optional>

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

/// A cheap view. Each answer takes a binary search, unless it says otherwise.
class ThreadCode {
 public:
  /// One call, or the time between two.
  struct Piece {
    model::TimeRange range;
    model::PathId path;    ///< The call's, or the functions that are known to be running.
    model::CallId before;  ///< For a call, both are that call. Invalid where there is none.
    model::CallId after;
  };

  /// A sample in the flame chart: a bar for each of its functions, below the functions that run
  /// throughout its gap. `range` is the time around it that it stands for.
  struct SampleBars {
    model::TimeRange range;
    std::size_t first_level = 0;
    std::vector<FunctionId> functions;  ///< One for each level.
  };

  ThreadCode(const TraceIndex& index, ProcessId process, model::ThreadId thread);

  /// The number of levels in the thread's flame chart; zero if it has none. A worker, or any but
  /// the main thread of a rank with many, has one level, with the function that each sample is
  /// charged to.
  std::size_t levels() const;
  bool has_chart() const { return levels() > 0; }
  bool has_whole_chart() const;

  /// `item` counts the thread's calls from 0, so neither has to search for it. The gap after the
  /// last call is `gap_before` the number of calls.
  Piece call(std::size_t item) const;
  Piece gap_before(std::size_t item) const;
  Piece at(model::Time time) const;

  std::span<const model::Sample> samples() const { return thread_.samples; }
  /// The time around the sample that it stands for, within its gap between calls.
  model::TimeRange range_of_sample(std::size_t sample) const;
  /// Calls `visit(sample, end)` for the samples that may reach into `view`, but for only one in
  /// each `grain`. It then also stands for the others before `end`.
  void for_each_sample(model::TimeRange view, model::Duration grain, auto visit) const {
    const std::size_t end = std::min(samples().size(), first_sample_from(view.end) + 1);
    for (std::size_t at = std::max<std::size_t>(first_sample_from(view.begin), 1) - 1; at < end;) {
      const std::size_t next = std::max(at + 1, first_sample_from(samples()[at].time + grain));
      visit(at, next);
      at = next;
    }
  }
  /// The number of samples if none is that late.
  std::size_t first_sample_from(model::Time time) const;
  SampleBars bars_of(std::size_t sample) const;
  /// The function that most of the gap's samples are in; invalid if there is none.
  FunctionId sampled_function(const Piece& gap) const;
  /// A short gap seldom has a sample of its own: see CodeTree::usual_between.
  std::pair<FunctionId, double> usual_function(const Piece& gap) const;
  /// In Python: "between a.py:12 and a.py:19". Empty for other code.
  std::string python_lines(const Piece& gap) const;
  /// The innermost function that is running throughout; invalid if none is known.
  FunctionId running_function(const Piece& gap) const;

  /// For how long around `time` the node is running, and whether that is all of it: the search
  /// gives up after some thousands of calls.
  std::pair<model::TimeRange, bool> extent_of(CodeId node, model::Time time) const;

 private:
  /// Counts gaps and calls in turn, from the gap before the first call.
  std::size_t position_at(model::Time time) const;
  Piece piece(std::size_t position) const;
  model::TimeRange range_within(const Piece& around, std::size_t sample) const;

  const model::Definitions& definitions_;
  const CodeTree& code_;
  const model::Process& process_;
  const model::Thread& thread_;
  const ThreadIndex& indexed_;
  CallTrack track_;
  bool is_main_;
};

}  // namespace landfall::scene
