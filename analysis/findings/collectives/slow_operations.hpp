// Compares each collective operation with a tree of this run's own messages, and with the
// yardstick. An operation is slow beyond doubt at three times the first, or at ten times the
// second, which is rough. Messages in flight, waits for a CPU and the clocks' error are allowed
// for.
#pragma once

#include <map>

#include "analysis/findings/context.hpp"
#include "analysis/findings/yardstick.hpp"

namespace landfall::analysis::findings {

/// Operations are judged together if their lowest ranks agree in all of this.
struct OperationClass {
  CallSite site;
  model::CommunicatorId communicator;
  std::uint64_t size_in_bits = 0;  ///< The bit width of the number of bytes.

  friend auto operator<=>(const OperationClass&, const OperationClass&) = default;
};

struct SlowOperation {
  OperationClass of_class;
  Yardstick yardstick;
  std::optional<model::Duration> by_own_messages;  ///< Set if it is what the operation exceeds.
  model::TimeRange after_last_arrival;             ///< Until the last rank's return.
  model::Duration excess{};                        ///< Beyond what it should take.
  bool is_beyond_doubt = false;
};

/// The slow operations of this shard's ranks, in classes of which at least half are slow beyond
/// doubt. Where under three are, each must be longer than a connection or a hiccup can be.
/// Collective.
std::map<OperationId, SlowOperation> find_slow_operations(Context& context);

}  // namespace landfall::analysis::findings
