#include "analysis/ledger/network.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>

#include "analysis/assumptions.hpp"
#include "analysis/effort.hpp"
#include "analysis/ledger/rank_sets.hpp"
#include "analysis/ledger/transfer_time.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::ledger {

using namespace model;

std::uint64_t bytes_per_member(const Trace& trace, CollectiveRef collective) {
  const Collectives& rows = trace.ranks[collective.rank].collectives;
  const auto [less, more] =
      std::minmax(rows.bytes_sent[collective.id], rows.bytes_received[collective.id]);
  const std::uint64_t members =
      std::max<std::size_t>(size_of(trace, rows.communicator[collective.id]), 1);
  switch (rows.shape[collective.id]) {
    case CollectiveShape::all_to_all:
      return more / members;
    case CollectiveShape::prefix:
      return (less + more) / (members + 1);
    default:
      return rows.root[collective.id] == collective.rank ? more / members : more;
  }
}

NetworkBaseline::Transfers& NetworkBaseline::Transfers::operator+=(const Transfers& more) {
  return *this = {count + more.count, time + more.time, bytes + more.bytes};
}

NetworkBaseline::Sizes& NetworkBaseline::Sizes::operator+=(const Sizes& more) {
  times += more.times;
  smallest = std::min(smallest, more.smallest);
  return *this;
}

NetworkBaseline::NetworkBaseline(const Trace& trace, const Analysis& analysis,
                                 const GroupHosts& hosts, const Progress& progress,
                                 const shards::Exchange& exchange)
    : trace_(trace), analysis_(analysis), hosts_(hosts) {
  std::mutex mutex;
  for_each_rank(trace, progress, "Measuring the network", [&](Rank rank) {
    Observations own;
    observe_messages(rank, own);
    observe_collectives(rank, own);
    const std::lock_guard lock(mutex);
    shards::add_by_key(seen_.messages, own.messages);
    shards::add_by_key(seen_.routes, own.routes);
  });
  seen_.messages = shards::sum_by_key(exchange, std::move(seen_.messages));
  seen_.routes = shards::sum_by_key(exchange, std::move(seen_.routes));
}

void NetworkBaseline::observe_messages(Rank rank, Observations& seen) const {
  const Process& process = trace_.ranks[rank];
  const Requests& requests = process.requests;
  const std::uint64_t stride = requests.size() / enough_for_a_mean + 1;
  const Sampler sampler(stride);
  for (const RequestId id : requests.ids()) {
    if (!sampler.picks(id.index()) || !analysis_.matching.is_message(trace_, {rank, id}) ||
        requests.peer[id] == rank || requests.traits[id].outcome != Outcome::reported) {
      continue;
    }
    const Rank peer = requests.peer[id];
    const HostId here = process.placement.host;
    const HostId there = trace_.ranks[peer].placement.host;
    const std::uint64_t bytes = requests.bytes[id];
    const std::optional<Duration> time = transfer_time(trace_, analysis_, {rank, id});
    if (time) {
      Sizes& sizes = seen.messages[{here != there, std::bit_floor(bytes)}];
      sizes.times.add(*time, stride);
      sizes.smallest = std::min(sizes.smallest, bytes);
    }
    if (here != there && here.valid() && there.valid()) {
      const auto weight = static_cast<std::int64_t>(time ? stride : 0);
      seen.routes[{class_of(bytes), {here, there}}] +=
          {weight, time.value_or(Duration()) * weight, bytes * stride};
    }
  }
}

void NetworkBaseline::observe_collectives(Rank rank, Observations& seen) const {
  const Collectives& rows = trace_.ranks[rank].collectives;
  const Dependencies dependencies(trace_, analysis_.matching, rank);
  const std::uint64_t stride = rows.size() / enough_for_a_mean + 1;
  const Sampler sampler(stride);
  for (const CollectiveId id : rows.ids()) {
    if (sampler.picks(id.index()) && rows.shape[id] == CollectiveShape::all_to_all &&
        !rows.request[id].valid() && hosts_.of(rows.communicator[id]).size() > 1 &&
        !dependencies.lacks_peer(id)) {
      const auto weight = static_cast<std::int64_t>(stride);
      const Route route{.group = trace_.definitions.communicators[rows.communicator[id]].group};
      seen.routes[{class_of({rank, id}), route}] +=
          {weight, analysis_.split.parts_of(trace_, {rank, rows.call[id]}).own_work * weight};
    }
  }
}

TransferClass NetworkBaseline::class_of(std::uint64_t message_bytes) const {
  return {.bytes = std::bit_floor(message_bytes)};
}

TransferClass NetworkBaseline::class_of(CollectiveRef part) const {
  const Process& process = trace_.ranks[part.rank];
  const CommunicatorId communicator = process.collectives.communicator[part.id];
  return {process.calls.region[process.collectives.call[part.id]],
          static_cast<std::uint32_t>(size_of(trace_, communicator)),
          static_cast<std::uint32_t>(hosts_.of(communicator).size()),
          std::bit_floor(bytes_per_member(trace_, part))};
}

Hosts NetworkBaseline::hosts_of(const Route& route) const {
  const std::span<const HostId> of_group = hosts_.of(route.group);
  return route.group.valid()
             ? Hosts(of_group.begin(), of_group.end())
             : Hosts{std::min(route.to, route.from), std::max(route.to, route.from)};
}

std::optional<Duration> NetworkBaseline::message_time(std::uint64_t bytes,
                                                      bool between_hosts) const {
  // Only the quickest messages had their links to themselves. One of up to `small_bytes` is taken
  // to cost as much as any smaller one.
  std::optional<Duration> least;
  for (const auto& [key, sizes] : seen_.messages) {
    if (key.first == between_hosts && sizes.times.count() >= least_for_a_majority) {
      const double larger =
          static_cast<double>(bytes) / static_cast<double>(std::max(sizes.smallest, small_bytes));
      least = std::min(least.value_or(Duration::max()),
                       scaled(sizes.times.quantile(trifling_share), std::clamp(larger, 1.0, 1e6)));
    }
  }
  return least;
}

/// A route should take what a quick one takes, and longer as far as its hosts' links carry more.
void NetworkBaseline::judge_class(const TransferClass& of_class,
                                  const std::map<Route, Transfers>& routes,
                                  std::vector<Judged>& judged) const {
  std::map<HostId, std::uint64_t> loads;
  for (const auto& [route, transfers] : routes) {
    loads[route.to] += transfers.bytes;
    loads[route.from] += transfers.bytes;
  }
  const auto load_of = [&](const Route& route) {
    return static_cast<double>(std::max(loads.at(route.to), loads.at(route.from)) + 1);
  };
  // Without completion times, all messages of a call seem as slow as its slowest. So of the two
  // directions of a route, only the quicker is used.
  std::vector<std::pair<Route, Transfers>> known;
  for (const auto& [route, transfers] : routes) {
    const auto back = route.group.valid() ? routes.end() : routes.find({route.from, route.to});
    const bool is_quicker_back =
        back != routes.end() && back->second.count > 0 && transfers.count > 0 &&
        std::pair(back->second.mean(), back->first) < std::pair(transfers.mean(), route);
    if (transfers.count > 0 && !is_quicker_back) {
      known.emplace_back(route, transfers);
    }
  }
  if (known.size() < 2) {
    return;
  }
  std::ranges::stable_sort(known, {}, [](const auto& entry) { return entry.second.mean(); });
  const auto& [quick_route, quick] = known[(known.size() - 1) / 4];
  for (const auto& [route, transfers] : known) {
    const double more_load = std::max(1.0, load_of(route) / load_of(quick_route));
    judged.push_back({of_class, route, transfers.count, transfers.time,
                      scaled(quick.mean() * transfers.count, more_load)});
  }
}

std::optional<SlowLinks> NetworkBaseline::slow_links() const {
  std::map<TransferClass, std::map<Route, Transfers>> by_class;
  for (const auto& [key, transfers] : seen_.routes) {
    by_class[key.first][key.second] = transfers;
  }
  std::vector<Judged> judged;
  for (const auto& [of_class, routes] : by_class) {
    judge_class(of_class, routes, judged);
  }
  std::map<Hosts, std::pair<Duration, Duration>> sums;
  for (const Judged& one : judged) {
    auto& [time, expected] = sums[hosts_of(one.route)];
    time += one.time;
    expected += one.expected;
  }
  std::vector<RouteTotal> routes;
  routes.reserve(sums.size());
  for (const auto& [hosts, times] : sums) {
    routes.push_back({hosts, times.first, times.second});
  }
  const std::vector<Hosts> groups =
      groups_to_blame(trace_.definitions.hosts.size(), std::move(routes));
  if (groups.empty()) {
    return std::nullopt;
  }
  std::set<HostId> blamed;
  for (const Hosts& group : groups) {
    blamed.insert(group.begin(), group.end());
  }
  SlowLinks slow = measure({blamed.begin(), blamed.end()}, judged);
  slow.is_shared = groups.size() == 1 && blamed.size() > 1;
  return slow;
}

SlowLinks NetworkBaseline::measure(Hosts hosts, const std::vector<Judged>& judged) const {
  SlowLinks slow{.hosts = std::move(hosts)};
  std::map<TransferClass, Judged> by_class;
  Judged all;
  for (const Judged& one : judged) {
    if (crosses(hosts_of(one.route), slow.hosts)) {
      for (Judged* sum : {&by_class[one.of_class], &all}) {
        sum->count += one.count;
        sum->time += one.time;
        sum->expected += one.expected;
      }
    }
  }
  slow.factor = share(all.time, all.expected);
  Duration most{};
  for (const auto& [of_class, sum] : by_class) {
    slow.share_in_excess[of_class] = std::max(0.0, share(sum.time - sum.expected, sum.time));
    if (sum.time - sum.expected > most) {
      most = sum.time - sum.expected;
      slow.worst = of_class;
      slow.slow = sum.time / sum.count;
      slow.usual = sum.expected / sum.count;
    }
  }
  return slow;
}

}  // namespace landfall::analysis::ledger
