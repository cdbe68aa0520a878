// The figures of a slow_collective that is slower than a tree of messages.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/findings/yardstick.hpp"

namespace landfall::analysis::findings {

/// Means over the calls of a host's ranks.
struct HostTimes {
  model::HostId host;
  model::Duration after_last_arrival{};
  model::Duration late_peer{};
};

/// The slow operations that have the call site, communicator and order of size of the worst.
struct SlowCollective {
  CallSite site;
  model::CommunicatorId communicator;
  Yardstick yardstick;
  /// What a tree would take with this run's own messages. Empty where only the yardstick tells.
  std::optional<model::Duration> by_own_messages;
  std::uint64_t operations = 0;
  model::Duration median_after_last_arrival{};
  model::Duration mean_late_peer{};
  std::vector<HostTimes> hosts;  ///< Slowest first.
};

}  // namespace landfall::analysis::findings
