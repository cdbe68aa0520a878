// The bytes that calls move. They count for the call that posts them.
#pragma once

#include <cstdint>

#include "model/process.hpp"

namespace landfall::analysis {

/// Calls `visit(CallId, bytes)` for each message, sent or received, for the rank's share of
/// what each collective sends, and for each one-sided and file transfer.
template <class Visit>
void for_each_transfer(const model::Process& process, model::IdRange<model::RequestId> request_ids,
                       model::IdRange<model::CollectiveId> collective_ids, Visit visit) {
  const model::Requests& requests = process.requests;
  for (const model::RequestId id : request_ids) {
    if (requests.traits[id].kind != model::RequestKind::collective) {
      visit(requests.posted_in[id], requests.bytes[id]);
    }
  }
  for (const model::CollectiveId id : collective_ids) {
    visit(process.collectives.call[id], process.collectives.bytes_sent[id]);
  }
  for (const model::Access& access : process.accesses) {
    if (!model::is_with_neighbour(access.kind)) {
      visit(access.begun_in, access.bytes());
    }
  }
}

inline model::Column<model::CallId, std::uint64_t> bytes_by_call(const model::Process& process) {
  model::Column<model::CallId, std::uint64_t> sums(process.calls.size());
  for_each_transfer(process, process.requests.ids(), process.collectives.ids(),
                    [&](model::CallId call, std::uint64_t bytes) { sums[call] += bytes; });
  return sums;
}

}  // namespace landfall::analysis
