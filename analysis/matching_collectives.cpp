// The n-th collective that each member calls on a communicator is the same operation.
#include <algorithm>
#include <tuple>

#include "analysis/matching_order.hpp"
#include "analysis/parallel.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Collectives of one rank that hold consecutive places on one communicator.
struct Stretch {
  CommunicatorId communicator;
  Rank owner;  ///< Valid where each rank has a communicator of its own under this id.
  std::uint64_t first_place = 0;
  std::uint32_t count = 0;
  InstanceId first_instance;

  auto key() const { return std::tuple(communicator, owner, first_place); }
};

/// One rank's collectives by communicator, and the stretches that cover them in that order.
struct RankOrder {
  std::vector<CollectiveId> ids;
  std::vector<Stretch> stretches;
};

bool by_communicator(const Skipped& a, const Skipped& b) {
  return a.communicator < b.communicator;
}

RankOrder order_of(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  const Collectives& collectives = process.collectives;
  RankOrder order;
  order.ids.reserve(collectives.size());
  for (const CollectiveId id : collectives.ids()) {
    order.ids.push_back(id);
  }
  sort_stably(order.ids, [&](CollectiveId id) { return collectives.communicator[id].index(); });

  std::vector<Skipped> skipped;
  std::copy_if(process.skipped.begin(), process.skipped.end(), std::back_inserter(skipped),
               [](const Skipped& entry) { return entry.kind == RequestKind::collective; });
  std::stable_sort(skipped.begin(), skipped.end(), by_communicator);

  for (auto row = order.ids.begin(); row != order.ids.end();) {
    const CommunicatorId communicator = collectives.communicator[*row];
    const bool shared =
        communicator.valid() && trace.definitions.communicators[communicator].group.valid();
    const auto own = std::equal_range(skipped.begin(), skipped.end(),
                                      Skipped{.communicator = communicator}, by_communicator);
    Places places({own.first, own.second});
    Stretch* stretch = nullptr;
    for (; row != order.ids.end() && collectives.communicator[*row] == communicator; ++row) {
      const std::uint64_t place =
          places.next([&] { return process.calls.enter[collectives.call[*row]]; });
      if (stretch == nullptr || stretch->first_place + stretch->count != place) {
        order.stretches.push_back({communicator, shared ? Rank() : rank, place});
        stretch = &order.stretches.back();
      }
      ++stretch->count;
    }
  }
  return order;
}

/// Gives an instance to every place that some rank has a row for. Returns how many there are.
std::size_t number_instances(Column<Rank, RankOrder>& orders) {
  std::vector<Stretch*> stretches;
  for (RankOrder& order : orders) {
    for (Stretch& stretch : order.stretches) {
      stretches.push_back(&stretch);
    }
  }
  std::sort(stretches.begin(), stretches.end(),
            [](const Stretch* a, const Stretch* b) { return a->key() < b->key(); });

  std::size_t instances = 0;
  std::uint64_t numbered_until = 0;
  const Stretch* previous = nullptr;
  for (Stretch* stretch : stretches) {
    if (previous == nullptr || previous->communicator != stretch->communicator ||
        previous->owner != stretch->owner || numbered_until < stretch->first_place) {
      numbered_until = stretch->first_place;
    }
    const std::size_t first = instances - (numbered_until - stretch->first_place);
    stretch->first_instance = InstanceId(first);
    instances = std::max(instances, first + stretch->count);
    numbered_until = stretch->first_place + (instances - first);
    previous = stretch;
  }
  return instances;
}

Column<CollectiveId, InstanceId> instances_of(const RankOrder& order) {
  Column<CollectiveId, InstanceId> instances(order.ids.size());
  auto row = order.ids.begin();
  for (const Stretch& stretch : order.stretches) {
    for (std::size_t step = 0; step < stretch.count; ++step) {
      instances[*row++] = InstanceId(stretch.first_instance.index() + step);
    }
  }
  return instances;
}

void gather_members(std::size_t instances, Matching& matching) {
  std::vector<std::size_t>& first = matching.first_member;
  first.assign(instances + 1, 0);
  for (const auto& column : matching.instance) {
    for (const InstanceId id : column) {
      ++first[id.next().index()];
    }
  }
  // Entry i + 1 starts as instance i's beginning, and filling moves it to that instance's end.
  matching.members.resize(std::reduce(first.begin(), first.end()));
  std::exclusive_scan(first.begin(), first.end(), first.begin(), std::size_t{0});
  for (const Rank rank : matching.instance.ids()) {
    for (const CollectiveId id : matching.instance[rank].ids()) {
      matching.members[first[matching.instance[rank][id].next().index()]++] = {rank, id};
    }
  }
}

}  // namespace

void match_collectives(const Trace& trace, const Progress& progress, Matching& matching) {
  Column<Rank, RankOrder> orders(trace.ranks.size());
  for_each_rank(trace, progress, "Ordering collectives",
                [&](Rank rank) { orders[rank] = order_of(trace, rank); });
  const std::size_t instances = number_instances(orders);
  matching.instance.resize(orders.size());
  for_each_rank(trace, progress, "Matching collectives", [&](Rank rank) {
    matching.instance[rank] = instances_of(std::exchange(orders[rank], {}));
  });
  gather_members(instances, matching);
}

}  // namespace landfall::analysis
