// Where the ranks of an incomplete run were last seen, with like stacks merged.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/hangs/whereabouts.hpp"
#include "shards/exchange.hpp"

namespace landfall::analysis {

struct OpenCall {
  enum class State : std::uint8_t {
    inside,   ///< The call had not returned.
    polling,  ///< The record ends in a run of empty polls.
    outside,  ///< No thread was in MPI, and `site` is the rank's last call.
  };

  State state = State::inside;
  CallSite site;
  std::vector<model::Rank> ranks;  ///< In rising order.
  model::Time since{};             ///< From then on, all of them were there.
  model::Duration at_least{};  ///< The shortest time for which any of them is known to be there.
  /// Outside MPI, where samples show it. The ranks are in one function, and this is of the first.
  std::optional<Whereabouts> code;
};

/// Of the thread that made `call`, which must be its last.
std::optional<Whereabouts> whereabouts_after(const model::Trace& trace, model::CallRef call);

/// The largest group first. A rank with several threads in MPI may be in several. Empty for a
/// finished run, and where the end of the trace is not loaded. Collective.
std::vector<OpenCall> find_open_calls(const model::Trace& trace, const shards::Exchange& exchange);

}  // namespace landfall::analysis
