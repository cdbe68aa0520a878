#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/matching/needs.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

void add_operation(Operations& operations, std::uint64_t bytes) {
  ++operations.count;
  operations.bytes += static_cast<float>(static_cast<std::int64_t>(bytes));
}

/// The call that did a request's work; invalid if it has none.
CallId working_call(const Requests& requests, RequestId id) {
  return requests.traits[id].timing == Timing::reported ? requests.reported_in[id]
                                                        : requests.completed_in[id];
}

[[gnu::flatten]] void add_messages(const Requests& requests, const Dependencies& dependencies,
                                   std::span<const RequestId> scattered_partners,
                                   Column<CallId, Moved>& moved) {
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.kind > RequestKind::receive) {
      continue;
    }
    const std::uint64_t bytes = requests.bytes[id];
    const Rank peer = requests.peer[id];
    Moved& posting = moved[requests.posted_in[id]];
    add_operation(posting.begun, bytes);
    posting.transfer_kind = TransferKind::messages;
    posting.peer = peer;
    if (const CallId call = working_call(requests, id); call.valid()) {
      Moved& working = moved[call];
      add_operation(working.done, bytes);
      working.transfer_kind = TransferKind::messages;
      working.lacks_peer =
          working.lacks_peer || (dependencies.lacks_peer(id) && call == requests.reported_in[id]);
      working.scattered = working.scattered || traits.scattered ||
                          std::ranges::binary_search(scattered_partners, id);
      if (!working.request.valid() ||
          requests.completed[id] >= requests.completed[working.request]) {
        working.request = id;
        working.peer = peer;
      }
    }
  }
}

void add_collectives(const Trace& trace, Rank rank, const Dependencies& dependencies,
                     Column<CallId, Moved>& moved) {
  const Process& process = trace.ranks[rank];
  const Collectives& rows = process.collectives;
  for (const CollectiveId id : rows.ids()) {
    if (rows.shape[id] >= CollectiveShape::create &&
        rows.shape[id] != CollectiveShape::neighbourhood) {
      continue;
    }
    const std::uint64_t bytes = ledger::bytes_per_member(trace, {rank, id});
    const CallId working = completing_call(process, id);
    for (const auto& [call, operations] :
         {std::pair(rows.call[id], &Moved::begun), {working, &Moved::done}}) {
      if (call.valid()) {
        add_operation(moved[call].*operations, bytes);
        moved[call].transfer_kind = TransferKind::collective;
        moved[call].peer = {};
        moved[call].collective = id;
        moved[call].lacks_peer = moved[call].lacks_peer || dependencies.lacks_peer(id);
      }
    }
  }
}

void add_accesses(const Accesses& accesses, Column<CallId, Moved>& moved) {
  for (const Access& access : accesses) {
    if (!is_one_sided_transfer(access.kind) && !is_file_transfer(access.kind)) {
      continue;
    }
    const TransferKind transfer_kind =
        is_file_transfer(access.kind) ? TransferKind::file : TransferKind::one_sided;
    add_operation(moved[access.begun_in].begun, access.bytes());
    // The library may move the data in either call.
    for (const CallId call :
         {access.begun_in, access.ended_in == access.begun_in ? CallId() : access.ended_in}) {
      if (call.valid()) {
        add_operation(moved[call].done, access.bytes());
        moved[call].transfer_kind = transfer_kind;
        moved[call].peer = access.peer;
      }
    }
  }
}

}  // namespace

CallCosts::CallCosts(const Context& context)
    : context_(context), scattered_partners_(context.trace.ranks.size()) {
  std::vector<shards::Addressed<RequestId>> notes;
  for (const Rank rank : context.trace.local_ranks()) {
    const Requests& requests = context.trace.ranks[rank].requests;
    for (const RequestId id : requests.ids()) {
      if (requests.traits[id].scattered && requests.bytes[id] > small_bytes) {
        if (const RequestRef partner = context.dependencies(rank).partner(id); partner.valid()) {
          notes.emplace_back(partner.rank, partner.id);
        }
      }
    }
  }
  shards::tell(context.exchange, context.trace, notes,
               [this](Rank rank, RequestId id) { scattered_partners_[rank].push_back(id); });
  for (std::vector<RequestId>& ids : scattered_partners_) {
    std::ranges::sort(ids);
  }
}

bool CallCosts::works_for(Rank rank, double share_of_run) const {
  Duration time = context_.efficiency.ranks[rank].in_mpi;
  if (!context_.trace.ranks[rank].has_several_threads_in_mpi()) {
    const WaitsOfRank waits = context_.waits_of(rank);
    for (const WaitId id : waits.ids()) {
      time -= waits.time(id);
    }
  }
  return time >= context_.threshold(share_of_run);
}

IdRange<CallId> CallCosts::returned_within(const Calls& calls, const Thread& thread,
                                           TimeRange range) {
  IdRange<CallId> ids = calls.overlapping(thread.calls, range);
  while (!ids.empty() && calls.enter[ids.first] < range.begin) {
    ids.first = ids.first.next();
  }
  while (!ids.empty() && (calls.leave[ids.last.previous()] > range.end ||
                          (thread.ends_inside_call && ids.last == thread.calls.last))) {
    ids.last = ids.last.previous();
  }
  return ids;
}

void CallCosts::give_back(MovedByCall moved) const {
  if (!moved.empty()) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(std::move(moved));
  }
}

CallCosts::MovedByCall CallCosts::moved_by(Rank rank) const {
  const Process& process = context_.trace.ranks[rank];
  MovedByCall moved;
  if (const std::lock_guard lock(mutex_); !spare_.empty()) {
    moved = std::move(spare_.back());
    spare_.pop_back();
  }
  moved.assign(process.calls.size(), {});
  add_messages(process.requests, context_.dependencies(rank), scattered_partners_[rank], moved);
  add_collectives(context_.trace, rank, context_.dependencies(rank), moved);
  add_accesses(process.accesses, moved);
  return moved;
}

}  // namespace landfall::analysis::findings
