#include "analysis/delays/causes.hpp"

#include <algorithm>

#include "analysis/delays/delay_costs.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

using ByRank = std::map<Rank, Duration>;

/// Further origins are summed by their kind.
constexpr std::size_t most_origins = 30;

/// Collective.
std::map<Origin, ByRank> main_origins(const DelayCosts& costs, const shards::Exchange& exchange) {
  std::map<Origin, Duration> totals;
  for (const auto& [origin, by_rank] : costs.by_origin) {
    for (const auto& entry : by_rank) {
      totals[origin] += entry.second;
    }
  }
  totals = shards::sum_by_key(exchange, std::move(totals));
  std::vector<Duration> sizes;
  sizes.reserve(totals.size());
  for (const auto& entry : totals) {
    sizes.push_back(entry.second);
  }
  std::ranges::sort(sizes, std::greater());
  const Duration too_little = sizes.size() > most_origins ? sizes[most_origins] : Duration::zero();

  std::map<Origin, ByRank> origins;
  for (const auto& [origin, by_rank] : costs.by_origin) {
    shards::add_by_key(origins[totals[origin] > too_little ? origin : Origin{origin.kind}],
                       by_rank);
  }
  return exchange.reduce(std::move(origins), [](auto& sums, const auto& more) {
    for (const auto& [origin, by_rank] : more) {
      shards::add_by_key(sums[origin], by_rank);
    }
  });
}

/// The main ranks' row, and the others'.
std::array<Cause, 2> rows_of(const Origin& origin, const ByRank& by_rank) {
  Duration most{};
  for (const auto& entry : by_rank) {
    most = std::max(most, entry.second);
  }
  std::array<Cause, 2> rows{Cause{origin}, Cause{origin}};
  for (const auto& [rank, cost] : by_rank) {
    if (cost > Duration::zero()) {
      // Ranks that cost far less than the costliest go into a second row.
      Cause& row = rows.at(is_most(most - cost, most) ? 1 : 0);
      row.ranks.push_back(rank);
      row.waiting += cost;
    }
  }
  return rows;
}

/// The samples within one origin's stretches.
struct Sides {
  Profile of_culprits;
  Profile of_others;

  Sides& operator+=(const Sides& more) {
    of_culprits += more.of_culprits;
    of_others += more.of_others;
    return *this;
  }
};

/// Collective.
std::map<Origin, Sides> samples_of(const Trace& trace, const std::map<Origin, Cause>& causes,
                                   const shards::Exchange& exchange) {
  std::map<Origin, Sides> samples;
  for (const Rank rank : trace.local_ranks()) {
    for (const Thread& thread : trace.ranks[rank].threads) {
      const auto site_of = [&](CallId call) {
        return thread.calls.contains(call) ? call_site_of(trace, {rank, call}) : CallSite();
      };
      for (const Sample& sample : thread.samples) {
        const IdRange<CallId> at =
            trace.ranks[rank].calls.overlapping(thread.calls, {sample.time, sample.time});
        const auto cause =
            causes.find({Origin::Kind::computing,
                         site_of(at.empty() ? at.first.previous() : at.first), site_of(at.first)});
        if (cause != causes.end()) {
          Sides& sides = samples[cause->first];
          (std::ranges::binary_search(cause->second.ranks, rank) ? sides.of_culprits
                                                                 : sides.of_others)
              .add({&sample, 1});
        }
      }
    }
  }
  return shards::sum_by_key(exchange, std::move(samples));
}

/// Moves to rows of their own the shares of `cause` that sampled functions explain.
void split_by_function(const Trace& trace, Sides sides, Cause& cause, std::vector<Cause>& rows) {
  const auto selected = std::ranges::count_if(trace.ranks, &Process::selected);
  const auto others = std::max<std::ptrdiff_t>(selected - std::ssize(cause.ranks), 1);
  sides.of_others.scale(static_cast<double>(cause.ranks.size()) / static_cast<double>(others));
  const std::vector<Occupation> excess = excess_over(trace, sides.of_culprits, sides.of_others);
  Duration all{};
  for (const Occupation& occupation : excess) {
    all += occupation.time;
  }
  all = std::max(all, sides.of_culprits.times.total() - sides.of_others.times.total());
  const Duration whole = cause.waiting;
  for (const Occupation& occupation : excess) {
    if (occupation.site.valid()) {
      const Duration part = std::min(cause.waiting, scaled(whole, share(occupation.time, all)));
      rows.push_back({cause.origin, occupation.site, cause.ranks, part});
      cause.waiting -= part;
    }
  }
}

}  // namespace

std::vector<Cause> list_causes(const Trace& trace, const DelayCosts& costs,
                               const shards::Exchange& exchange) {
  std::vector<Cause> rows;
  std::map<Origin, Cause> main_rows;
  Cause unexplained{.waiting = costs.all_waiting};
  for (const auto& [origin, by_rank] : main_origins(costs, exchange)) {
    auto [main, minor] = rows_of(origin, by_rank);
    unexplained.waiting -= main.waiting + minor.waiting;
    main_rows.emplace(origin, std::move(main));
    rows.push_back(std::move(minor));
  }
  for (const auto& [origin, sides] : samples_of(trace, main_rows, exchange)) {
    split_by_function(trace, sides, main_rows.at(origin), rows);
  }
  for (auto& entry : main_rows) {
    rows.push_back(std::move(entry.second));
  }
  rows.push_back(unexplained);
  std::erase_if(rows, [](const Cause& row) { return row.waiting <= Duration::zero(); });
  std::ranges::stable_sort(rows, std::greater(), &Cause::waiting);
  return rows;
}

}  // namespace landfall::analysis
