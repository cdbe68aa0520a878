// How long the messages between ranks or hosts took, and how much longer than elsewhere.
#pragma once

#include "scene/units.hpp"

namespace landfall::scene {

/// The messages from one of some Units to another.
struct LinkTimes {
  std::uint32_t sender = 0;
  std::uint32_t receiver = 0;
  /// Those that are known to have ended, and their time from the send's posting to the receive's
  /// end.
  std::uint64_t ended = 0;
  model::Duration in_flight{};
  /// The members below cover only the messages whose transfer could be timed: see
  /// analysis::ledger::transfer_time.
  std::uint64_t bytes = 0;
  model::Duration transfer{};
  /// The time that they would take on a link at the first quartile of those that carry such
  /// messages.
  model::Duration usual{};
  model::Duration excess{};
};

/// By sender, and then by receiver. It visits every message that arrives in `range`.
std::vector<LinkTimes> time_links(const TraceIndex& index, model::TimeRange range,
                                  const Units& units, const model::Progress& progress);

}  // namespace landfall::scene
