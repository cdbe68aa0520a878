#include "analysis/findings/costs/cost_classes.hpp"

#include <bit>
#include <mutex>

#include "analysis/recent_entries.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

std::uint64_t with_leading_bits(std::uint64_t value, int bits) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(value)) - bits);
  return value >> dropped << dropped;
}

struct HashClass {
  std::size_t operator()(const CostClass& key) const {
    return (HashCallSite()(key.site) * 1021 + key.bytes) * 2 + (key.came_last ? 1 : 0);
  }
  std::size_t operator()(const std::pair<CostClass, Rank>& key) const {
    return (*this)(key.first) * 1021 + key.second.index();
  }
};

}  // namespace

CostClass CostClass::coarser() const {
  CostClass coarse = *this;
  coarse.bytes = std::bit_floor(bytes);
  return coarse;
}

CostClass class_of(const Context& context, const CallCost& cost) {
  const Trace& trace = context.trace;
  const Moved& moved = cost.moved;
  const std::uint64_t bytes = moved.done.whole_bytes();
  const bool only_sends =
      moved.request.valid() && moved.done.count == 1 &&
      trace.ranks[cost.call.rank].requests.traits[moved.request].kind == RequestKind::send;
  const Process& process = trace.ranks[cost.call.rank];
  const bool is_between_hosts = moved.peer.index() < trace.ranks.size() &&
                                trace.ranks[moved.peer].placement.host != process.placement.host;
  const std::uint32_t hosts =
      moved.collective.valid()
          ? context.host_count_of(process.collectives.communicator[moved.collective])
      : is_between_hosts ? 2
                         : 1;
  return {cost.site,
          with_leading_bits(bytes, 6),
          moved.cargo,
          moved.scattered && bytes > small_bytes,
          hosts,
          moved.cargo <= Cargo::collective && cost.waited == Duration::zero() && !only_sends};
}

ClassTimes& ClassTimes::operator+=(const ClassTimes& more) {
  all += more.all;
  first_quarter += more.first_quarter;
  last_quarter += more.last_quarter;
  bytes = std::max(bytes, more.bytes);
  std::tie(rank, peer) = std::min(std::pair(rank, peer), std::pair(more.rank, more.peer));
  return *this;
}

CostClasses classify_calls(const Context& context, const CallCosts& costs) {
  const TimeRange run = context.efficiency.working;
  CostClasses found;
  found.by_peer.resize(context.trace.ranks.size());
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    const std::uint64_t stride = context.trace.ranks[rank].calls.size() / longest_scan + 1;
    std::map<CostClass, ClassTimes> own;
    std::map<std::pair<CostClass, Rank>, TimeHistogram> by_peer;
    RecentEntries<decltype(own), HashClass> classes(own);
    RecentEntries<decltype(by_peer), HashClass> pairs(by_peer);
    const auto count = [&](const CallCost& cost) {
      if (cost.moved.done.count == 0 || 2 * cost.time < cost.range.length()) {
        return;
      }
      const CostClass key = class_of(context, cost);
      ClassTimes& times = classes[key];
      times.all.add(cost.time, stride);
      times.rank = rank;
      times.bytes = std::max(times.bytes, cost.moved.done.bytes_of_each());
      times.peer = std::min(times.peer, cost.moved.peer);
      if (cost.range.end < run.begin + run.length() / 4) {
        times.first_quarter.add(cost.time, stride);
      } else if (cost.range.end > run.end - run.length() / 4) {
        times.last_quarter.add(cost.time, stride);
      }
      if (cost.moved.peer.valid() && cost.moved.peer != rank && key.hosts == 1 &&
          (!key.came_last || context.matching.eager_limit.is_exceeded_by(key.bytes))) {
        pairs[{key.coarser(), cost.moved.peer}].add(cost.time);
      }
    };
    costs.for_each(
        rank, [stride](CallId call) { return is_sampled(call.index(), stride); }, count);

    const std::lock_guard lock(mutex);
    add_by_key(found.classes, own);
    for (const auto& [key, times] : by_peer) {
      if (times.count() >= least_for_a_majority) {
        found.by_peer[rank][key] = times.median();
        found.of_pairs[key.first].add(times.median());
      }
    }
  });
  found.classes = shards::sum_by_key(context.exchange, std::move(found.classes));
  found.of_pairs = shards::sum_by_key(context.exchange, std::move(found.of_pairs));
  return found;
}

}  // namespace landfall::analysis::findings
