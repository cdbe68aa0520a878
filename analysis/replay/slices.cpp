#include "analysis/replay/slices.hpp"

#include <algorithm>
#include <bitset>

#include "analysis/parallel.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// Each slice keeps the state of every thread.
constexpr std::size_t most_threads_in_all_slices = 1U << 18U;

/// A bit for each cut.
using CutSet = std::bitset<most_slices>;

/// The cuts that lie between two slices.
CutSet cuts_between(std::size_t slice, std::size_t other) {
  return (~CutSet() << slice) ^ (~CutSet() << other);
}

/// The collective at which a rank would be cut.
struct ProposedCut {
  Time released = never;  ///< As measured.
  std::size_t need = 0;
};

/// For each of `targets`, the first collective from then on in which the rank waits for all.
std::vector<ProposedCut> propose_cuts(const Trace& trace, const Matching& matching,
                                      const Graph& graph, Rank rank,
                                      std::span<const Time> targets) {
  const Collectives& rows = trace.ranks[rank].collectives;
  const std::vector<Need>& needs = graph.ranks[rank].needs;
  std::vector<ProposedCut> cuts;
  for (CollectiveId id(0); rows.ids().contains(id) && cuts.size() < targets.size();
       id = id.next()) {
    const OperationId operation = matching.operation[rank][id];
    const Time released = graph.joins[operation].measured;
    if (released < targets[cuts.size()] || rows.request[id].valid() ||
        (rows.shape[id] != CollectiveShape::barrier &&
         rows.shape[id] != CollectiveShape::all_to_all) ||
        matching.arrivals.operations[operation].members != trace.ranks.size()) {
      continue;
    }
    const auto first = std::ranges::lower_bound(needs, rows.call[id], {}, &Need::call);
    const auto last = std::ranges::upper_bound(needs, rows.call[id], {}, &Need::call);
    const auto need = std::find_if(first, last, [operation](const Need& one) {
      return one.source == Need::Source::join && one.index == operation.index();
    });
    while (cuts.size() < targets.size() && targets[cuts.size()] <= released) {
      cuts.push_back(
          {need == last ? never : released, static_cast<std::size_t>(need - needs.begin())});
    }
  }
  cuts.resize(trace.ranks[rank].has_several_threads_in_mpi() ? 0 : cuts.size());
  cuts.resize(targets.size());
  return cuts;
}

/// Keeps the cuts that all ranks propose alike, each once, and returns their times. Collective.
std::vector<Time> agree_on_cuts(std::span<const Rank> ranks, std::size_t count,
                                const shards::Exchange& exchange,
                                Column<Rank, std::vector<ProposedCut>>& proposals) {
  const auto widen = [](std::vector<TimeRange>& all, const std::vector<TimeRange>& more) {
    std::ranges::transform(all, more, all.begin(), [](TimeRange a, TimeRange b) {
      return TimeRange{std::min(a.begin, b.begin), std::max(a.end, b.end)};
    });
  };
  std::vector<TimeRange> spread(count, {never, Time::min()});
  std::vector<TimeRange> own(count);
  for (const Rank rank : ranks) {
    std::ranges::transform(proposals[rank], own.begin(), [](ProposedCut cut) {
      return TimeRange{cut.released, cut.released};
    });
    widen(spread, own);
  }
  spread = exchange.reduce(std::move(spread), widen);

  std::vector<Time> times;
  for (std::size_t at = 0; at < count; ++at) {
    if (const auto [first, last] = spread[at];
        first == last && last != never && (times.empty() || times.back() < last)) {
      for (const Rank rank : ranks) {
        proposals[rank][times.size()] = proposals[rank][at];
      }
      times.push_back(last);
    }
  }
  return times;
}

/// The needs and signals of one rank that reach across cuts.
struct Crossings {
  /// The cuts that cannot be used: a need reaches forwards across them, or is met at their very
  /// time.
  CutSet spoiled;
  /// The needs that reach backwards, each with the cuts that it crosses.
  std::vector<std::pair<std::size_t, CutSet>> backwards;
};

Crossings find_crossings(const Trace& trace, const Graph& graph, Rank rank,
                         std::span<const ProposedCut> cuts, std::span<const Time> times) {
  const RankGraph& own = graph.ranks[rank];
  Crossings found;
  std::size_t slice = 0;
  const auto advance_to = [&](CallId call) {
    while (slice < times.size() && own.needs[cuts[slice].need].call < call) {
      ++slice;
    }
  };
  // All ranks enter a cut's call by its time, and leave it no sooner.
  const auto cuts_to = [&](Time time) {
    if ((slice == 0 || times[slice - 1] < time) && (slice == times.size() || time < times[slice])) {
      return CutSet();
    }
    const auto other =
        static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
    if (other < times.size() && times[other] == time) {
      found.spoiled.set(other);
    }
    return cuts_between(slice, other);
  };

  for (std::size_t at = 0; at < own.needs.size(); ++at) {
    advance_to(own.needs[at].call);
    if (slice < times.size() && cuts[slice].need == at) {
      continue;
    }
    const Time met = graph.measured(trace, rank, own.needs[at]);
    if (const CutSet crossed = cuts_to(met); crossed.any()) {
      if (slice > 0 && met <= times[slice - 1]) {
        found.backwards.emplace_back(at, crossed);
      } else {
        found.spoiled |= crossed;
      }
    }
  }

  // All entries of one join must be in one slice.
  slice = 0;
  for (const auto& [call, to] : own.signals) {
    advance_to(call);
    if (!to.rank.valid() &&
        (slice == times.size() || own.needs[cuts[slice].need].index != to.index)) {
      const CutSet crossed = cuts_to(graph.joins[OperationId(to.index)].measured);
      found.spoiled |= crossed;
    }
  }
  return found;
}

}  // namespace

void cut_into_slices(const Trace& trace, const Matching& matching, TimeRange range,
                     const shards::Exchange& exchange, Graph& graph) {
  // The collective of a single rank takes no hop, so an earlier message could outlast it.
  if (trace.ranks.size() < 2) {
    return;
  }
  const auto wanted = static_cast<Duration::rep>(
      std::clamp<std::size_t>(most_threads_in_all_slices / trace.ranks.size(), 1, most_slices));
  std::vector<Time> targets;
  for (Duration::rep cut = 1; cut < wanted; ++cut) {
    targets.push_back(range.begin + range.length() / wanted * cut);
  }
  const std::vector<Rank> ranks = trace.local_ranks();
  Column<Rank, std::vector<ProposedCut>> cuts(trace.ranks.size());
  for_each_rank(ranks, {}, replaying, [&](Rank rank) {
    cuts[rank] = propose_cuts(trace, matching, graph, rank, targets);
  });
  const std::vector<Time> times = agree_on_cuts(ranks, targets.size(), exchange, cuts);
  if (times.empty()) {
    return;
  }

  Column<Rank, Crossings> crossings(trace.ranks.size());
  for_each_rank(ranks, {}, replaying, [&](Rank rank) {
    crossings[rank] = find_crossings(trace, graph, rank, cuts[rank], times);
  });
  CutSet spoiled;
  for (const Crossings& of_rank : crossings) {
    spoiled |= of_rank.spoiled;
  }
  spoiled = exchange.reduce(std::uint64_t{spoiled.to_ullong()},
                            [](std::uint64_t& all, std::uint64_t more) { all |= more; });
  const CutSet kept = cuts_between(0, times.size()) & ~spoiled;

  graph.slices = kept.count() + 1;
  for (const Rank rank : ranks) {
    Slicing& slicing = graph.ranks[rank].slicing;
    for (std::size_t at = 0; at < times.size(); ++at) {
      if (kept[at]) {
        slicing.cuts.push_back(cuts[rank][at].need);
      }
    }
    for (const auto& [need, crossed] : crossings[rank].backwards) {
      if ((crossed & kept).any()) {
        slicing.met_earlier.push_back(need);
      }
    }
  }
}

std::size_t prepare_slices(const Trace& trace, const Graph& graph, const shards::Exchange& exchange,
                           Schedule& schedule) {
  const std::vector<Rank> ranks = trace.local_ranks();
  const auto passes_a_cut = [&](Rank rank) {
    return std::ranges::any_of(graph.ranks[rank].slicing.cuts,
                               [&](std::size_t need) { return !schedule[rank].holds[need]; });
  };
  if (graph.slices == 1 || exchange.any(std::ranges::any_of(ranks, passes_a_cut))) {
    return 1;
  }
  for (const Rank rank : ranks) {
    for (const std::size_t need : graph.ranks[rank].slicing.met_earlier) {
      schedule[rank].holds[need] = false;
    }
  }
  return graph.slices;
}

}  // namespace landfall::analysis::replay
