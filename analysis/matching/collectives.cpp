// The n-th collective that each member calls on a communicator is the same operation.
#include <algorithm>

#include "analysis/matching/order.hpp"
#include "analysis/parallel.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Collectives of one rank that hold consecutive places on one communicator.
struct PlaceRun {
  OperationKey first;
  std::uint32_t count = 0;
  OperationId first_operation;
};

/// One rank's collectives by communicator, and the runs that cover them in that order.
struct RankOrder {
  std::vector<CollectiveId> ids;
  std::vector<PlaceRun> runs;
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
    const bool has_group =
        communicator.valid() && trace.definitions.communicators[communicator].group.valid();
    const auto own = std::equal_range(skipped.begin(), skipped.end(),
                                      Skipped{.communicator = communicator}, by_communicator);
    Places places({own.first, own.second});
    PlaceRun* run = nullptr;
    for (; row != order.ids.end() && collectives.communicator[*row] == communicator; ++row) {
      const std::uint64_t place =
          places.next([&] { return process.calls.enter[collectives.call[*row]]; });
      if (run == nullptr || run->first.place + run->count != place) {
        order.runs.push_back({{communicator, has_group ? Rank() : rank, place}});
        run = &order.runs.back();
      }
      ++run->count;
    }
  }
  return order;
}

/// Gives an operation to every place that a local rank has a row for. Returns how many there are.
std::size_t number_operations(Column<Rank, RankOrder>& orders, Matching& matching) {
  std::vector<PlaceRun*> runs;
  for (RankOrder& order : orders) {
    for (PlaceRun& run : order.runs) {
      runs.push_back(&run);
    }
  }
  std::sort(runs.begin(), runs.end(),
            [](const PlaceRun* a, const PlaceRun* b) { return a->first < b->first; });

  std::size_t operations = 0;
  std::uint64_t numbered_until = 0;
  const PlaceRun* previous = nullptr;
  for (PlaceRun* run : runs) {
    if (previous == nullptr || previous->first.communicator != run->first.communicator ||
        previous->first.owner != run->first.owner || numbered_until < run->first.place) {
      numbered_until = run->first.place;
      matching.first_keys.emplace_back(OperationId(operations), run->first);
    }
    const std::size_t first = operations - (numbered_until - run->first.place);
    run->first_operation = OperationId(first);
    operations = std::max(operations, first + run->count);
    numbered_until = run->first.place + (operations - first);
    previous = run;
  }
  return operations;
}

Column<CollectiveId, OperationId> operations_of(const RankOrder& order) {
  Column<CollectiveId, OperationId> operations(order.ids.size());
  auto row = order.ids.begin();
  for (const PlaceRun& run : order.runs) {
    for (std::size_t step = 0; step < run.count; ++step) {
      operations[*row++] = OperationId(run.first_operation.index() + step);
    }
  }
  return operations;
}

void gather_members(std::size_t operations, Matching& matching) {
  Rows<std::size_t>& first = matching.first_member;
  first.assign(operations + 1, 0);
  for (const auto& column : matching.operation) {
    for (const OperationId id : column) {
      ++first[id.next().index()];
    }
  }
  // Entry i + 1 starts as operation i's beginning, and filling moves it to that operation's end.
  matching.members.resize(std::reduce(first.begin(), first.end()));
  std::exclusive_scan(first.begin(), first.end(), first.begin(), std::size_t{0});
  for (const Rank rank : matching.operation.ids()) {
    for (const CollectiveId id : matching.operation[rank].ids()) {
      matching.members[first[matching.operation[rank][id].next().index()]++] = {rank, id};
    }
  }
}

/// Goes by the collectives that ranks really called, which a garbled trace's groups may not match.
void mark_shared(const Trace& trace, const shards::Exchange& exchange, Matching& matching) {
  Column<CommunicatorId, std::uint32_t> shards_using(trace.definitions.communicators.size());
  for (const auto& [first, key] : matching.first_keys) {
    if (!key.owner.valid()) {
      shards_using[key.communicator] = 1;
    }
  }
  shards_using = shards::sum_each(exchange, std::move(shards_using));
  bool shared = false;
  for (const auto& [first, key] : matching.first_keys) {
    matching.shared.resize(first.index(), shared);
    shared = !key.owner.valid() && shards_using[key.communicator] > 1;
  }
  matching.shared.resize(matching.operations().size(), shared);
}

}  // namespace

void match_collectives(const Trace& trace, const Progress& progress,
                       const shards::Exchange& exchange, Matching& matching) {
  Column<Rank, RankOrder> orders(trace.ranks.size());
  for_each_rank(trace, progress, "Ordering collectives",
                [&](Rank rank) { orders[rank] = order_of(trace, rank); });
  const std::size_t operations = number_operations(orders, matching);
  matching.operation.resize(orders.size());
  for_each_rank(trace, progress, "Matching collectives", [&](Rank rank) {
    matching.operation[rank] = operations_of(std::exchange(orders[rank], {}));
  });
  gather_members(operations, matching);
  mark_shared(trace, exchange, matching);
}

}  // namespace landfall::analysis
