// One rank's pass of the time split. Only the time_split files use this.
#pragma once

#include <span>
#include <vector>

#include "analysis/wait_states/stalls.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

/// A shorter wait is less than a call itself takes, and counts as own work.
inline constexpr model::Duration shortest_state = std::chrono::microseconds(1);

/// What one call was asked to do, and what it did besides.
struct CallActivity {
  model::CallId call;
  /// The call's range, or from the first of the empty polls that led up to it.
  model::TimeRange window;
  std::span<const model::RequestId> own;     ///< Reported by it.
  std::span<const model::RequestId> others;  ///< Completed in it, and reported by another.
  model::CollectiveId collective;            ///< Its blocking collective.
  const model::Probe* probe = nullptr;
  model::IdRange<LinkId> links;
  bool is_opaque = false;  ///< It may wait for other ranks, and the trace does not say for which.
};

/// Explains calls of one rank, one at a time.
class CallExplainer {
 public:
  explicit CallExplainer(const SplitInput& input);

  /// The wait states of the window, in order. They are valid until the next use.
  std::span<const WaitState> explain(const CallActivity& activity);

 private:
  WaitState wait_for(model::RequestId id, const CallActivity& activity) const;
  WaitState wait_for(model::CollectiveId id, const CallActivity& activity) const;
  WaitState wait_for(const model::Probe& probe, const CallActivity& activity) const;
  WaitState wait_for(LinkId id, const CallActivity& activity) const;
  WaitState wait_for_absent(model::Rank peer, model::CommunicatorId context, Reason reason,
                            const CallActivity& activity) const;
  WaitState longest_wait(const CallActivity& activity) const;
  WaitState wait_for_requests(const CallActivity& activity) const;
  WaitState as_late_sender(const WaitState& late, const CallActivity& activity) const;
  void add_stalls(const CallActivity& activity, model::Time after, model::Duration shortest);
  void add_absences(const CallActivity& activity, model::Time after);
  void find_other_messages(const CallActivity& activity);
  void exclude_messages_with(model::Rank late_rank);
  void add_other_messages();
  /// Until when the call may have waited for a peer whose part is not on record.
  model::Time lacks_peer_until(const CallActivity& activity) const;
  void add_unknown_and_io(const CallActivity& activity);
  /// Adds the pieces of `state` that no other wait state covers yet.
  void fill(const WaitState& state);
  void mark_taken();

  model::CollectiveId collective_of(model::RequestId id) const;
  model::Time both_posted(model::RequestId id) const;
  std::uint64_t bytes_of(model::RequestId id) const;
  std::uint64_t bytes_of(model::CollectiveId id) const;

  SplitInput in_;
  const model::Process& process_;
  const model::Requests& requests_;
  std::vector<std::pair<model::RequestId, model::CollectiveId>> nonblocking_collectives_;

  // Kept from call to call, to save allocations.
  std::vector<WaitState> wait_states_;
  std::vector<WaitState> other_messages_;
  std::vector<model::RequestId> completions_;
  std::vector<model::TimeRange> taken_;
};

model::Rows<WaitState> split_rank(const SplitInput& input);

}  // namespace landfall::analysis
