// Which of the messages and receives that blocked calls need have in fact been posted by some rank.
#pragma once

#include <cstdint>
#include <set>
#include <tuple>

#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {

/// With wildcards as they are: (what is awaited, receiver, communicator, sender, tag).
using Envelope = std::tuple<Awaited, model::Rank, model::CommunicatorId, model::Rank, std::int32_t>;

/// Of a need of `rank` for a message or a receive.
Envelope envelope_of(model::Rank rank, const Need& need);

/// The envelopes of those needs that an unmatched send or receive of some rank would meet.
/// Collective.
std::set<Envelope> posted_envelopes(const Context& context, const CallsByRank& calls);

}  // namespace landfall::analysis::findings
