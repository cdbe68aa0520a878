// Compares each rank's computing with what the same code takes on the other ranks of its role, and
// in the other steps. It finds three kinds of excess: slow ranks, growth in late steps, and pauses
// in single stretches. Slow ranks and pauses must be `clear_of_noise`.
//
// Stretches are alike if they lie between the same two calls. Each rank's are divided in their
// order into epochs of whole steps, so ranks that are not in step with each other can still be
// compared.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/ledger/excess.hpp"
#include "analysis/ledger/series.hpp"
#include "analysis/replay/fix.hpp"

namespace landfall::analysis::ledger {

class WorkBaseline {
 public:
  /// Reads the steps, the roles and the efficiency of `analysis`. The ranks `set_aside`, which must
  /// be sorted, are known to have extra work. They neither count as usual nor are reported as slow.
  /// Collective.
  WorkBaseline(const model::Trace& trace, const Analysis& analysis, const CpuWaits& cpu,
               std::span<const model::Rank> set_aside, const model::Progress& progress,
               const shards::Exchange& exchange);

  std::span<const model::Rank> set_aside() const { return set_aside_; }
  const std::optional<SlowRanks>& slow_ranks() const { return slow_; }
  const model::Column<model::Rank, Pauses>& pauses() const { return pauses_; }
  std::optional<Growth> growth() const;
  /// Whether `rank` computes longer than `other` by far more than that varies through the run.
  bool differ_clearly(model::Rank rank, model::Rank other) const;

  // Each of these takes one kind of excess away, and leaves the noise.
  replay::Fix without_slow_ranks() const;
  replay::Fix without_pauses() const;
  replay::Fix without_growth() const;

 private:
  static constexpr std::string_view comparing_work = "Comparing the ranks' work";

  struct Cell {
    std::int64_t count = 0;
    model::Duration time{};

    model::Duration mean() const { return count > 0 ? time / count : model::Duration(); }
    Cell operator+(const Cell& more) const { return {count + more.count, time + more.time}; }
  };

  /// The cells of like stretches, by epoch. Pauses count with their usual lengths.
  using Row = std::vector<Cell>;
  using Rows = std::map<StretchEnds, Row>;
  /// Of like stretches, by epoch.
  using SharesSaved = std::map<StretchEnds, std::vector<double>>;
  /// A rank's time, and what is usual, by epoch.
  struct Totals {
    std::vector<model::Duration> own;
    std::vector<model::Duration> usual;

    model::Duration excess() const;
  };

  std::size_t epoch_of(const Series& series, std::size_t position) const;
  std::size_t role_of(model::Rank rank) const;
  Cell usual_cell(model::Rank rank, const StretchEnds& ends, std::size_t epoch) const;
  std::map<StretchEnds, model::Duration> shortest_pauses() const;
  void fill_rows(model::Rank rank, const std::map<StretchEnds, model::Duration>& shortest_pauses);
  /// From all ranks but `left_out`.
  void find_what_is_usual(const std::vector<model::Rank>& left_out);
  std::vector<model::Rank> ranks_that_stand_out() const;
  SlowRanks describe_slow(std::vector<model::Rank> ranks) const;
  std::optional<bool> is_uniformly_slow(model::Rank rank) const;
  /// What the stretches of `usual` took in the quickest epoch of the first quarter. Empty unless
  /// they grew: three in four epochs of the second half must be slower than any of the first
  /// quarter.
  std::optional<model::Duration> before_growth(const Row& usual) const;
  static bool have_like_means(const Row& one, const Row& other);
  replay::Saving saving_in(model::Rank rank, const Stretch& stretch, model::Duration saved) const;
  SharesSaved shares_in_excess(model::Rank rank) const;
  std::vector<replay::Saving> savings_of(model::Rank rank, const SharesSaved& shares) const;

  const model::Trace& trace_;
  const Analysis& analysis_;
  const CpuWaits& cpu_;
  const model::Progress& progress_;
  shards::Exchange exchange_;
  std::vector<model::Rank> set_aside_;
  std::size_t steps_;
  std::size_t epochs_;

  model::Column<model::Rank, Rows> rows_;  ///< Of the local ranks.
  replay::Savings without_pauses_;
  model::Column<model::Rank, Pauses> pauses_;
  std::vector<Rows> usual_;  ///< By role.
  model::Column<model::Rank, Totals> totals_;
  std::optional<SlowRanks> slow_;
};

}  // namespace landfall::analysis::ledger
