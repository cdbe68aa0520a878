#include "analysis/ledger/work.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "analysis/code/stretches.hpp"
#include "analysis/ledger/time_histogram.hpp"
#include "analysis/parallel.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// Enough to show when a rank became slow, and few enough for every shard to hold all ranks'
/// totals.
constexpr std::size_t most_epochs = 32;
/// For normal noise, the standard deviation is 1.48 times the median absolute deviation, and 0.61
/// times the ninth decile of the absolute deviations. Unlike the variance, those ignore the
/// outliers that are sought.
constexpr double deviation_per_median = 1.48;
constexpr double deviation_per_ninth_decile = 0.61;

Duration sum_of(std::span<const Duration> times) {
  return std::reduce(times.begin(), times.end());
}

}  // namespace

Duration WorkBaseline::Totals::excess() const {
  return sum_of(own) - sum_of(usual);
}

WorkBaseline::WorkBaseline(const Trace& trace, const Analysis& analysis, const CpuWaits& cpu,
                           std::span<const Rank> set_aside, const Progress& progress,
                           const shards::Exchange& exchange)
    : trace_(trace),
      analysis_(analysis),
      cpu_(cpu),
      progress_(progress),
      exchange_(exchange),
      set_aside_(set_aside.begin(), set_aside.end()),
      steps_(analysis.steps && analysis.steps->count > 1 ? analysis.steps->count : most_epochs),
      epochs_(std::min(steps_, most_epochs)),
      rows_(trace.ranks.size()),
      without_pauses_(trace.ranks.size()),
      pauses_(trace.ranks.size()),
      totals_(trace.ranks.size()) {
  const std::map<StretchEnds, Duration> shortest = shortest_pauses();
  for_each_rank(trace, progress, comparing_work, [&](Rank rank) { fill_rows(rank, shortest); });
  shards::share_by_rank(exchange, trace, pauses_);

  // The slow ranks raise the first means, so they are chosen again against those of the others.
  find_what_is_usual(set_aside_);
  if (std::vector<Rank> suspects = ranks_that_stand_out(); !suspects.empty()) {
    suspects.insert(suspects.end(), set_aside_.begin(), set_aside_.end());
    std::ranges::sort(suspects);
    find_what_is_usual(suspects);
    if (std::vector<Rank> ranks = ranks_that_stand_out(); !ranks.empty()) {
      if (SlowRanks slow = describe_slow(std::move(ranks)); slow.factor >= 1 + least_share_gained) {
        slow_ = std::move(slow);
      }
    }
  }
}

std::size_t WorkBaseline::epoch_of(const Series& series, std::size_t position) const {
  const std::size_t round = series.round_of(position);
  return series.rounds() >= steps_ ? round * steps_ / series.rounds() * epochs_ / steps_
                                   : round * epochs_ / series.rounds();
}

std::size_t WorkBaseline::role_of(Rank rank) const {
  const Role* role = role_played(analysis_.roles, rank);
  return role != nullptr ? static_cast<std::size_t>(role - analysis_.roles.data())
                         : analysis_.roles.size();
}

/// By how much a stretch must exceed its usual length to stand clear of all ranks' noise.
std::map<StretchEnds, Duration> WorkBaseline::shortest_pauses() const {
  std::map<StretchEnds, TimeHistogram> deviations;
  std::mutex mutex;
  for_each_rank(trace_, progress_, comparing_work, [&](Rank rank) {
    std::map<StretchEnds, TimeHistogram> own;
    for (const auto& [ends, stretches] : main_stretches(trace_, analysis_.efficiency, cpu_, rank)) {
      const Series series(stretches, steps_);
      TimeHistogram& histogram = own[ends];
      for (std::size_t position = 0; position < stretches.size(); ++position) {
        histogram.add(std::chrono::abs(stretches[position].time - series.usual_at(position)));
      }
    }
    const std::lock_guard lock(mutex);
    shards::add_by_key(deviations, own);
  });
  std::map<StretchEnds, Duration> shortest;
  for (const auto& [ends, histogram] : shards::sum_by_key(exchange_, std::move(deviations))) {
    shortest[ends] = scaled(histogram.quantile(0.9), deviation_per_ninth_decile * clear_of_noise);
  }
  return shortest;
}

void WorkBaseline::fill_rows(Rank rank, const std::map<StretchEnds, Duration>& shortest_pauses) {
  Pauses& pauses = pauses_[rank];
  for (const auto& like : main_stretches(trace_, analysis_.efficiency, cpu_, rank)) {
    const std::vector<Stretch>& stretches = like.second;
    const Duration shortest = shortest_pauses.at(like.first);
    const std::uint64_t before = pauses.count;
    Row& row = rows_[rank][like.first] = Row(epochs_);
    const Series series(stretches, steps_);
    for (std::size_t position = 0; position < stretches.size(); ++position) {
      const Duration usual = series.usual_at(position);
      const Stretch& stretch = stretches[position];
      const bool is_pause = stretch.time - usual > shortest;
      Cell& cell = row[epoch_of(series, position)];
      cell = cell + Cell{1, is_pause ? usual : stretch.time};
      if (is_pause) {
        ++pauses.count;
        pauses.time += stretch.time - usual;
        without_pauses_[rank].push_back(saving_in(rank, stretch, stretch.time - usual));
      }
    }
    pauses.among += pauses.count > before ? stretches.size() : 0;
  }
}

WorkBaseline::Cell WorkBaseline::usual_cell(Rank rank, const StretchEnds& ends,
                                            std::size_t epoch) const {
  const Rows& of_role = usual_[role_of(rank)];
  const auto usual = of_role.find(ends);
  return usual != of_role.end() ? usual->second[epoch] : Cell();
}

void WorkBaseline::find_what_is_usual(const std::vector<Rank>& left_out) {
  const auto add = [](Rows& sums, const Rows& more) {
    for (const auto& [ends, row] : more) {
      shards::add_each(sums[ends], row);
    }
  };
  usual_.assign(analysis_.roles.size() + 1, {});
  for (const Rank rank : trace_.local_ranks()) {
    if (!std::ranges::binary_search(left_out, rank)) {
      add(usual_[role_of(rank)], rows_[rank]);
    }
  }
  std::vector<Row> role_totals;
  for (Rows& of_role : usual_) {
    of_role = exchange_.reduce(std::move(of_role), add);
    Row& total = role_totals.emplace_back(epochs_);
    for (const auto& like : of_role) {
      shards::add_each(total, like.second);
    }
  }
  std::vector<std::int64_t> members(usual_.size());
  for (const Rank rank : trace_.ranks.ids()) {
    if (analysis_.efficiency.ranks[rank].computing > Duration::zero() &&
        !std::ranges::binary_search(left_out, rank)) {
      ++members[role_of(rank)];
    }
  }
  // Totals are compared, since a rank at the edge of a grid runs the same code between other calls
  // than most do. Under a master, a slow worker gets fewer tasks and has the usual total, so there
  // single stretches are compared.
  const bool by_stretch = has_master(analysis_.roles);
  for_each_rank(trace_, progress_, comparing_work, [&](Rank rank) {
    Totals& totals =
        totals_[rank] = {std::vector<Duration>(epochs_), std::vector<Duration>(epochs_)};
    const std::size_t role = role_of(rank);
    for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
      for (const auto& [ends, row] : rows_[rank]) {
        const Cell usual = usual_cell(rank, ends, epoch);
        totals.own[epoch] += row[epoch].time;
        totals.usual[epoch] += usual.count > 0 ? usual.mean() * row[epoch].count : row[epoch].time;
      }
      if (!by_stretch && members[role] > 0) {
        totals.usual[epoch] = role_totals[role][epoch].time / members[role];
      }
    }
  });
  shards::share_by_rank(exchange_, trace_, totals_);
}

/// Those with at least half of the greatest excess, if that stands clear of the other ranks'.
std::vector<Rank> WorkBaseline::ranks_that_stand_out() const {
  std::map<Rank, Duration> excess;
  std::vector<Duration> all;
  for (const Rank rank : totals_.ids()) {
    if (const Duration own = sum_of(totals_[rank].own);
        own > Duration::zero() && !std::ranges::binary_search(set_aside_, rank)) {
      all.push_back(excess[rank] = own - sum_of(totals_[rank].usual));
    }
  }
  if (all.size() < least_for_a_majority) {
    return {};
  }
  const Duration usual = lower_median(all);
  const Duration greatest = std::ranges::max(all) - usual;
  std::vector<Rank> ranks;
  std::vector<Duration> noise;
  for (const auto& [rank, own] : excess) {
    if (2 * (own - usual) > greatest) {
      ranks.push_back(rank);
    } else {
      noise.push_back(std::chrono::abs(own - usual));
    }
  }
  return greatest > scaled(lower_median(noise), deviation_per_median * clear_of_noise)
             ? ranks
             : std::vector<Rank>();
}

SlowRanks WorkBaseline::describe_slow(std::vector<Rank> ranks) const {
  SlowRanks slow{.ranks = std::move(ranks)};
  slow.slowest =
      std::ranges::max(slow.ranks, {}, [&](Rank rank) { return totals_[rank].excess(); });
  Totals sums;
  for (const Rank rank : slow.ranks) {
    shards::add_each(sums.own, totals_[rank].own);
    shards::add_each(sums.usual, totals_[rank].usual);
  }
  slow.excess = sums.excess();
  const auto excess_in = [&](std::size_t first, std::size_t end) {
    const Duration usual = sum_of(std::span(sums.usual).subspan(first, end - first));
    return share(sum_of(std::span(sums.own).subspan(first, end - first)) - usual, usual);
  };
  // The onset is where a step from nothing to a level fits best, by least squares.
  std::size_t onset = 0;
  const auto fit_of = [&](std::size_t first) {
    return excess_in(first, epochs_) * std::sqrt(static_cast<double>(epochs_ - first));
  };
  for (std::size_t first = 1; first < epochs_; ++first) {
    onset = fit_of(first) > fit_of(onset) ? first : onset;
  }
  if (onset > 1 && analysis_.steps &&
      is_most(excess_in(onset, epochs_) - excess_in(0, onset), excess_in(onset, epochs_))) {
    slow.first_step = analysis_.steps->first + (onset * steps_ + epochs_ - 1) / epochs_;
  } else {
    onset = 0;
  }
  slow.factor = 1 + excess_in(onset, epochs_);
  slow.is_uniform = shards::from_rank(exchange_, trace_, slow.slowest,
                                      [&] { return is_uniformly_slow(slow.slowest); });
  return slow;
}

std::optional<bool> WorkBaseline::is_uniformly_slow(Rank rank) const {
  const Duration all = sum_of(totals_[rank].usual);
  const double overall = share(sum_of(totals_[rank].own) - all, all);
  const Rows& of_role = usual_[role_of(rank)];
  std::size_t pieces = 0;
  for (const auto& [ends, row] : rows_[rank]) {
    const Cell own = std::reduce(row.begin(), row.end());
    const auto like = of_role.find(ends);
    // Code that ran only once is too noisy to judge by.
    if (like == of_role.end() || own.count < 2) {
      continue;
    }
    const Duration usual = std::reduce(like->second.begin(), like->second.end()).mean() * own.count;
    if (share(usual, all) >= least_share_gained) {
      // Stretches that are far shorter than usual hold other code.
      const double excess = share(own.time - usual, usual);
      if (2 * std::abs(excess) < overall && std::abs(excess) < least_share_in_doubt) {
        return false;
      }
      pieces += std::abs(excess - overall) < overall / 2 ? 1 : 0;
    }
  }
  return pieces > 1 ? std::optional(true) : std::nullopt;
}

bool WorkBaseline::differ_clearly(Rank rank, Rank other) const {
  double sum = 0;
  double squares = 0;
  double epochs = 0;
  for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
    const Duration both = totals_[rank].own[epoch] + totals_[other].own[epoch];
    if (both > Duration::zero()) {
      const double difference = share(totals_[rank].own[epoch] - totals_[other].own[epoch], both);
      sum += difference;
      squares += difference * difference;
      ++epochs;
    }
  }
  const double mean = sum / epochs;
  return epochs > 1 &&
         mean > clear_of_noise * std::sqrt(std::max(0.0, squares / epochs - mean * mean));
}

std::optional<Duration> WorkBaseline::before_growth(const Row& usual) const {
  std::vector<Duration> means;
  for (const Cell& cell : usual) {
    if (cell.count > 0) {
      means.push_back(cell.mean());
    }
  }
  const std::size_t quarter = means.size() / 4;
  if (quarter < 2) {
    return std::nullopt;
  }
  const auto [least, most] = std::ranges::minmax(std::span(means).first(quarter));
  const std::span late = std::span(means).last(2 * quarter);
  const auto longer =
      std::ranges::count_if(late, [limit = most](Duration mean) { return mean > limit; });
  return is_most(longer, std::ssize(late)) ? std::optional(least) : std::nullopt;
}

std::optional<Growth> WorkBaseline::growth() const {
  std::optional<Growth> most;
  Duration most_added{};
  for (const Rows& of_role : usual_) {
    for (const auto& [ends, row] : of_role) {
      const std::optional<Duration> before = before_growth(row);
      const Cell all = std::reduce(row.begin(), row.end());
      if (before && all.time - *before * all.count > most_added) {
        most_added = all.time - *before * all.count;
        most = {ends, *before, std::ranges::max(row, {}, &Cell::mean).mean()};
      }
    }
  }
  return most;
}

}  // namespace landfall::analysis::ledger
