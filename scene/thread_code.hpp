// What code one thread was running: at a moment, between two calls, and when it was sampled.
#pragma once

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

  const model::Definitions& definitions_;
  const CodeTree& code_;
  const model::Process& process_;
  const model::Thread& thread_;
  const ThreadIndex& indexed_;
  CallTrack track_;
  bool is_main_;
};

}  // namespace landfall::scene
