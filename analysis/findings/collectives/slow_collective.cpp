// slow_collective: a collective takes far longer, after its last rank has arrived, than its size
// explains. Most often the library has chosen a poor algorithm.
#include "analysis/findings/collectives/slow_operations.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

using SlowOperations = std::map<OperationId, SlowOperation>;

RankTallies tally_slow_calls(const Context& context, const SlowOperations& slow, Rank rank) {
  const Trace& trace = context.trace;
  RankTallies found(context);
  for (const CollectiveId id : trace.ranks[rank].collectives.ids()) {
    const auto entry = slow.find(context.matching.operation[rank][id]);
    if (entry == slow.end()) {
      continue;
    }
    const SlowOperation& operation = entry->second;
    const TimeRange part = clipped(range_of(trace, {rank, id}), operation.after_last_arrival);
    const Duration time = std::min(operation.excess, context.unclaimed(rank, part));
    // Ranks that a Gather or a Bcast let go early lost nothing in it.
    if (order_of_magnitude * time >= operation.excess) {
      const CallRef call = call_of(trace, {rank, id});
      // The library chooses an algorithm by function, wherever the program calls it.
      found.add_excess_work(operation.of_class.site.region, {.call = call,
                                                             .site = call_site_of(trace, call),
                                                             .range = part,
                                                             .time = time,
                                                             .collective = id});
      found.claim(part);
    }
  }
  return found;
}

struct CallSums {
  std::int64_t calls = 0;
  Duration after_last_arrival{};
  Duration late_peer{};

  CallSums& operator+=(const CallSums& more) {
    calls += more.calls;
    after_last_arrival += more.after_last_arrival;
    late_peer += more.late_peer;
    return *this;
  }
};

/// Over the slow operations of one class. Collective.
std::map<HostId, CallSums> sums_by_host(const Context& context, const SlowOperations& slow,
                                        const OperationClass& of_class) {
  const Trace& trace = context.trace;
  std::map<HostId, CallSums> hosts;
  for (const auto& [id, operation] : slow) {
    if (operation.of_class != of_class) {
      continue;
    }
    for (const CollectiveRef member : context.matching.members_of(id)) {
      hosts[trace.ranks[member.rank].placement.host] +=
          {1, range_of(trace, member).overlap(operation.after_last_arrival),
           context.split.parts_of(trace, call_of(trace, member)).late_peer};
    }
  }
  return shards::sum_by_key(context.exchange, std::move(hosts));
}

struct WorstClass {
  SlowOperation worst;
  std::uint64_t operations = 0;
  Duration median{};
};

/// On the shard of the worst call, whose rank took part in every slow operation of its class.
WorstClass class_around(const Context& context, const SlowOperations& slow,
                        const Occurrence& worst) {
  const SlowOperation& operation =
      slow.at(context.matching.operation[worst.call.rank][worst.collective]);
  std::vector<Duration> times;
  for (const auto& entry : slow) {
    if (entry.second.of_class == operation.of_class) {
      times.push_back(entry.second.after_last_arrival.length());
    }
  }
  return {operation, times.size(), upper_median(times)};
}

Finding measure_slow_collective(const Context& context, const SlowOperations& slow,
                                const Tally& tally) {
  const WorstClass found = context.from_rank(
      tally.worst.call.rank, [&] { return class_around(context, slow, tally.worst); });
  SlowCollective figures{.site = tally.worst.site,
                         .communicator = found.worst.of_class.communicator,
                         .yardstick = found.worst.yardstick,
                         .by_own_messages = found.worst.by_own_messages,
                         .operations = found.operations,
                         .median_after_last_arrival = found.median};
  CallSums all;
  for (const auto& [host, sums] : sums_by_host(context, slow, found.worst.of_class)) {
    all += sums;
    if (host.valid()) {
      figures.hosts.push_back(
          {host, sums.after_last_arrival / sums.calls, sums.late_peer / sums.calls});
    }
  }
  figures.mean_late_peer = all.late_peer / all.calls;
  std::stable_sort(figures.hosts.begin(), figures.hosts.end(),
                   [](const HostTimes& a, const HostTimes& b) {
                     return a.after_last_arrival > b.after_last_arrival;
                   });

  Finding finding = finding_of(context, tally, Kind::slow_collective);
  finding.worst.range = found.worst.after_last_arrival;
  finding.figures = std::move(figures);
  return finding;
}

}  // namespace

std::vector<Finding> find_slow_collective(Context& context) {
  const SlowOperations slow = find_slow_operations(context);
  if (!context.exchange.any(!slow.empty())) {
    return {};
  }
  return report_causes(
      context,
      tally_ranks(context, [&](Rank rank) { return tally_slow_calls(context, slow, rank); }),
      [&](const Context&, const Tally& tally) {
        return measure_slow_collective(context, slow, tally);
      });
}

}  // namespace landfall::analysis::findings
