// Messages that no receive ever took.
#pragma once

#include "analysis/findings/context.hpp"

namespace landfall::analysis::findings {

/// Whether `send` is a send that no receive took. False unless both ranks' records are whole.
inline bool is_never_received(const Context& context, model::RequestRef send) {
  const model::Trace& trace = context.trace;
  const model::Requests& requests = trace.ranks[send.rank].requests;
  const auto is_whole = [&](model::Rank rank) {
    return rank.index() < trace.ranks.size() && trace.coverage(rank).is_whole();
  };
  return context.matching.counts.unmatched_sends > 0 && context.matching.counts.truncated == 0 &&
         requests.traits[send.id].kind == model::RequestKind::send &&
         requests.traits[send.id].outcome != model::Outcome::cancelled &&
         !context.matching.partner[send.rank][send.id].valid() &&
         !context.matching.is_unpaired(send) && is_whole(send.rank) &&
         is_whole(requests.peer[send.id]);
}

}  // namespace landfall::analysis::findings
