// What a call needs of other ranks, by MPI's rules and by those that all libraries follow. Wait
// states, replays and deadlocks all start from these.
#pragma once

#include <cstdint>

#include "model/trace.hpp"

namespace landfall::analysis {

/// Up to a library's eager limit, a standard send may leave with no help from its receiver.
class EagerLimit {
 public:
  /// No common library has a lower limit.
  static constexpr std::uint64_t lowest = 256;

  EagerLimit() = default;
  explicit EagerLimit(const model::Trace& trace);

  /// Whether it is beyond the limit on every route of the run.
  bool is_exceeded_by(std::uint64_t bytes) const { return bytes > highest_; }
  /// Whether the send cannot complete before its receive is posted.
  bool needs_its_receive(const model::Requests& requests, model::RequestId send) const {
    const model::SendMode mode = requests.traits[send].mode;
    return mode == model::SendMode::synchronous ||
           (mode == model::SendMode::standard && is_exceeded_by(requests.bytes[send]));
  }

 private:
  std::uint64_t highest_ = 65536;  ///< Open MPI's largest default, unless the run has raised one.
};

/// Whether a rank cannot finish a collective before all members have entered it.
inline bool needs_all_members(const model::Collectives& rows, model::CollectiveId id,
                              model::Rank rank) {
  using enum model::CollectiveShape;
  const model::CollectiveShape shape = rows.shape[id];
  return shape == barrier || shape == all_to_all || shape == create ||
         (shape == all_to_one && rows.root[id] == rank);
}

/// The call that has a collective's needs: the one that reports it, if it is nonblocking. Invalid
/// if none did.
inline model::CallId completing_call(const model::Process& process, model::CollectiveId id) {
  const model::RequestId request = process.collectives.request[id];
  return request.valid() ? process.requests.reported_in[request] : process.collectives.call[id];
}

}  // namespace landfall::analysis
