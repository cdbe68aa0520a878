// The figures of hidden_completion, batched_arrival and held_completion.
#pragma once

#include <cstdint>

#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis::findings {

struct HiddenCompletion {
  std::uint64_t calls = 0;
  Parts parts;  ///< Of all calls that the finding's ranks made at its call sites.
  // The requests that completed in those calls.
  std::uint64_t receives = 0;
  std::uint64_t sends = 0;
  std::uint64_t other_requests = 0;
  std::uint64_t bytes = 0;
};

struct BatchedArrival {
  // The worst burst. Its times count from when its first message had both sides posted.
  model::Rank sender;
  model::Rank receiver;
  std::uint64_t receives = 0;
  std::uint64_t bytes = 0;
  std::uint64_t largest_message = 0;
  model::Duration time_to_first{};
  model::Duration time_to_half{};
  model::Duration time_to_last{};
  std::uint64_t receives_at_end = 0;  ///< Those that completed in the last fifth of the time.
  model::Duration time_at_end{};      ///< From the first of those completions to the last.

  // All bursts between the same two ranks.
  std::uint64_t bursts = 0;
  std::uint64_t batched_bursts = 0;
  bool only_first_burst = false;

  std::uint64_t batched_bursts_on_all_ranks = 0;
};

struct HeldCompletion {
  std::uint64_t calls = 0;
  // The worst call, from its entry.
  model::Duration completed_after{};
  model::Duration reported_after{};
  std::uint64_t later_requests = 0;
};

/// Requests completed inside a Test that said no, and a later one reported them.
struct FalseTest {
  std::uint64_t tests = 0;
  model::Duration worst_delay{};
};

}  // namespace landfall::analysis::findings
