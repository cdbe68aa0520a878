// One trace with its analysis and statistics. They come from the trace's index wherever that can be
// used.
#pragma once

#include <chrono>
#include <mutex>

#include "analysis/delays/chains.hpp"
#include "index/index.hpp"
#include "query/source.hpp"

namespace landfall::query {

/// Threads may share it after `analyse`. With an exchange of several shards, its work is
/// collective.
class Study {
 public:
  enum class Needs : std::uint8_t {
    figures,  ///< Only `run` and the standard what-ifs, which an index has without its tables.
    events,
    files,  ///< The events as they are in the trace's own files.
  };

  /// Reads the index or else the trace. Throws UsageError if the selection or the steps lie outside
  /// the trace. Of several shards, only the first takes figures from an index: see `is_idle`.
  Study(Source source, Needs needs, const model::Progress& progress,
        const shards::Exchange& exchange = {});
  Study(Source source, model::Trace trace);
  Study(const Study&) = delete;

  /// Analyses at least to `depth`. Call it once, before `analysis` and the members after that.
  void analyse(analysis::Depth depth, const model::Progress& progress);
  bool is_analysed() const { return is_analysed_; }
  /// Whether another shard has all that is needed, and this one has nothing.
  bool is_idle() const { return is_idle_; }

  const Source& source() const { return source_; }
  const model::Trace& trace() const { return figures_->trace; }
  /// The number of MPI calls on this shard.
  std::size_t calls() const;
  /// Warnings about the opening, apart from the trace's own: an index that was not used, or a
  /// selection that reaches beyond the trace.
  const std::vector<std::string>& notes() const { return notes_; }
  /// Names `landfall index`, if it would have saved much time. Otherwise it is empty.
  std::string hint() const;

  const analysis::Analysis& analysis() const { return figures_->analysis; }
  // The first call of each of these may take a pass over the events.
  analysis::AnalysedRun run(const model::Progress& progress);
  const scene::TraceIndex& drawing(const model::Progress& progress);
  std::shared_ptr<const report::RangeTimes> times_in(model::TimeRange range,
                                                     const model::Progress& progress);
  scene::BarChart chart_of_steps(const model::Progress& progress);
  const analysis::WaitChains& chains();
  analysis::Prediction predict(const std::vector<analysis::WhatIf>& what_ifs,
                               const model::Progress& progress);
  /// Gives back the memory that predictions need. There can be no more of them afterwards.
  void drop_graph() { figures_->analysis.graph = {}; }

 private:
  /// Leaves `index_` null if there is none that can serve.
  void open_index(Needs needs, const model::Progress& progress);
  void load(const model::Progress& progress);
  void check_selection();

  /// Runs its work once, and again if that has thrown.
  class Once {
   public:
    void operator()(const auto& work) {
      const std::lock_guard lock(mutex_);
      if (!is_done_) {
        work();
        is_done_ = true;
      }
    }

   private:
    std::mutex mutex_;
    bool is_done_ = false;
  };

  Source source_;
  shards::Exchange exchange_;
  bool may_draw_ = true;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::vector<std::string> notes_;
  std::unique_ptr<index::Index> index_;
  index::Figures own_;
  index::Figures* figures_ = &own_;  ///< Points into the index if its stored results are used.
  std::optional<analysis::Steps> chosen_steps_;
  std::optional<scene::DrawingTables> stored_drawing_;
  bool has_index_ = false;  ///< True even if the index cannot be used for this selection.
  bool is_analysed_ = false;
  bool is_idle_ = false;

  Once has_statistics_;
  Once has_drawing_;
  Once has_chains_;
  Once has_graph_;
  std::unique_ptr<scene::TraceIndex> drawing_;
  std::unique_ptr<analysis::WaitChains> chains_;
  std::mutex times_mutex_;
  std::shared_ptr<const report::RangeTimes> last_times_;
};

}  // namespace landfall::query
