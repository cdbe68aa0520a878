#include "formats/otf2/read/events/rows.hpp"

#include <algorithm>

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Calls `action` with each column of the table, followed by the same column of each of `others`.
template <class Action>
void each_column(Calls& calls, Action action, const auto&... others) {
  action(calls.enter, others.enter...);
  action(calls.leave, others.leave...);
  action(calls.region, others.region...);
  action(calls.path, others.path...);
}

/// Without `lower_bound`, which may be shorter.
template <class Action>
void each_column(Requests& requests, Action action, const auto&... others) {
  action(requests.traits, others.traits...);
  action(requests.peer, others.peer...);
  action(requests.tag, others.tag...);
  action(requests.communicator, others.communicator...);
  action(requests.bytes, others.bytes...);
  action(requests.posted_in, others.posted_in...);
  action(requests.completed_in, others.completed_in...);
  action(requests.reported_in, others.reported_in...);
  action(requests.completed, others.completed...);
}

template <class Action>
void each_column(Collectives& collectives, Action action) {
  action(collectives.call);
  action(collectives.request);
  action(collectives.communicator);
  action(collectives.shape);
  action(collectives.root);
  action(collectives.bytes_sent);
  action(collectives.bytes_received);
  action(collectives.shares);
}

template <class IdType, class T>
void gather(Column<IdType, T>& column, const std::vector<IdType>& kept) {
  Column<IdType, T> gathered;
  gathered.reserve(kept.size());
  for (const IdType id : kept) {
    gathered.push_back(column[id]);
  }
  column.swap(gathered);
}

template <class Table, class IdType>
Column<IdType, IdType> keep_rows(Table& table, const std::vector<IdType>& kept) {
  Column<IdType, IdType> new_ids(table.size());
  for (std::size_t index = 0; index < kept.size(); ++index) {
    new_ids[kept[index]] = IdType(index);
  }
  each_column(table, [&](auto& column) { gather(column, kept); });
  return new_ids;
}

/// The order in which rows made in the calls `made_in` should be; empty if they already are.
template <class IdType>
std::vector<IdType> order_of_entry(const Calls& calls, const Column<IdType, CallId>& made_in) {
  const auto earlier = [&](CallId a, CallId b) { return calls.enter[a] < calls.enter[b]; };
  std::vector<IdType> order;
  if (!std::is_sorted(made_in.begin(), made_in.end(), earlier)) {
    order.reserve(made_in.size());
    for (const IdType id : made_in.ids()) {
      order.push_back(id);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](IdType a, IdType b) { return earlier(made_in[a], made_in[b]); });
  }
  return order;
}

}  // namespace

NewRequestIds keep_requests(Process& process, const std::vector<RequestId>& kept) {
  Requests& requests = process.requests;
  if (!requests.lower_bound.empty()) {
    requests.lower_bound.resize(requests.size());
    gather(requests.lower_bound, kept);
  }
  NewRequestIds new_ids = keep_rows(requests, kept);

  Collectives& collectives = process.collectives;
  std::vector<CollectiveId> remaining;
  for (const CollectiveId id : collectives.ids()) {
    RequestId& request = collectives.request[id];
    if (!request.valid() || (request = new_ids[request]).valid()) {
      remaining.push_back(id);
    }
  }
  keep_collectives(collectives, remaining);
  return new_ids;
}

void keep_collectives(Collectives& collectives, const std::vector<CollectiveId>& kept) {
  keep_rows(collectives, kept);
}

void keep_calls(Process& process, const std::vector<CallId>& kept) {
  const Column<CallId, CallId> new_ids = keep_rows(process.calls, kept);
  const auto renumber = [&](auto& column) {
    for (CallId& call : column) {
      call = call.valid() ? new_ids[call] : call;
    }
  };
  renumber(process.requests.posted_in);
  renumber(process.requests.completed_in);
  renumber(process.requests.reported_in);
  renumber(process.collectives.call);
  for (Access& access : process.accesses) {
    for (CallId* call : {&access.begun_in, &access.released_in, &access.ended_in}) {
      *call = call->valid() ? new_ids[*call] : *call;
    }
  }

  const auto renumber_or_erase = [&](auto& list) {
    for (auto& entry : list) {
      entry.call = new_ids[entry.call];
    }
    std::erase_if(list, [](const auto& entry) { return !entry.call.valid(); });
  };
  renumber_or_erase(process.calls.folds);
  renumber_or_erase(process.probes);

  const auto kept_before = [&](CallId id) {
    return CallId(
        static_cast<std::size_t>(std::lower_bound(kept.begin(), kept.end(), id) - kept.begin()));
  };
  for (Thread& thread : process.threads) {
    thread.ends_inside_call =
        thread.ends_inside_call && new_ids[thread.calls.last.previous()].valid();
    thread.calls = {kept_before(thread.calls.first), kept_before(thread.calls.last)};
  }
}

void put_in_order(Process& process) {
  const auto requests = order_of_entry(process.calls, process.requests.posted_in);
  if (!requests.empty()) {
    keep_requests(process, requests);
  }
  const auto collectives = order_of_entry(process.calls, process.collectives.call);
  if (!collectives.empty()) {
    keep_collectives(process.collectives, collectives);
  }
  const auto begun = [&](const Access& access) { return process.calls.enter[access.begun_in]; };
  if (!std::ranges::is_sorted(process.accesses, {}, begun)) {
    std::ranges::stable_sort(process.accesses, {}, begun);
  }
  std::stable_sort(process.skipped.begin(), process.skipped.end(),
                   [](const Skipped& a, const Skipped& b) { return a.time < b.time; });
}

void reserve_rows(Process& process, std::size_t calls, std::size_t requests,
                  std::size_t collectives, std::size_t accesses) {
  process.accesses.reserve(accesses);
  each_column(process.calls, [&](auto& column) { column.reserve(calls); });
  each_column(process.requests, [&](auto& column) { column.reserve(requests); });
  each_column(process.collectives, [&](auto& column) { column.reserve(collectives); });
}

void borrow_columns(const Process& whole, Process& part) {
  const auto borrow = [](auto& column, const auto& of_whole) { column.borrow(of_whole); };
  each_column(part.calls, borrow, whole.calls);
  each_column(part.requests, borrow, whole.requests);
}

void release_spare_rows(Process& process) {
  const auto release = [](auto& column) {
    if (column.size() < column.capacity() / 4 * 3) {
      column.shrink_to_fit();
    }
  };
  each_column(process.calls, release);
  each_column(process.requests, release);
  each_column(process.collectives, release);
  release(process.accesses);
  for (Thread& thread : process.threads) {
    release(thread.file_calls);
    for (RegionLevel& level : thread.levels) {
      release(level.enter);
      release(level.leave);
      release(level.region);
    }
  }
}

}  // namespace landfall::formats::otf2
