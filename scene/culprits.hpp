// Which ranks a view pins, so that what it is about stays legible among many rows.
#pragma once

#include "scene/view.hpp"

namespace landfall::scene {

/// The finding's culprit ranks or, if it names none, the ranks on its culprit hosts.
std::set<ProcessId> culprits_of(const TraceIndex& index,
                                const analysis::findings::Finding& finding);

// Both replace the view's pinned rows, and leave a view of a few ranks alone.

/// The culprits that cause most waiting in the view, the rank with the evidence, and a typical
/// rank. At most one of them stays open.
void pin_culprits(const TraceIndex& index, const analysis::findings::Finding& finding,
                  const analysis::findings::Instance& instance, View& view);
/// Pins the ranks of a short chain, in its order. For a long chain it unfolds all rows instead.
void pin_chain(const TraceIndex& index, const analysis::WaitChain& chain, View& view);

}  // namespace landfall::scene
