// The key by which calls are summed and compared.
#pragma once

#include "model/trace.hpp"

namespace landfall::analysis {

/// All calls of one function along one call path.
struct CallSite {
  model::RegionId region;
  model::PathId path;  ///< Invalid where the trace has none.

  friend auto operator<=>(CallSite, CallSite) = default;
};

struct HashCallSite {
  std::size_t operator()(CallSite key) const noexcept {
    return (std::size_t{key.path.index()} << 16U) ^ key.region.index();
  }
};

/// Whether the function is a Test or an Iprobe. How often those are called depends on how long the
/// rank waits, so their counts say nothing of the program's structure.
inline bool is_poll(const model::Region& region) {
  return region.role == model::CallRole::test || region.role == model::CallRole::poll_probe;
}

/// All calls of one function from one place, whatever the outer frames.
struct Caller {
  model::RegionId region;
  model::SiteId site;  ///< Invalid where the trace has none.

  friend auto operator<=>(Caller, Caller) = default;
};

inline Caller caller_of(const model::Trace& trace, CallSite call) {
  return {call.region, trace.definitions.caller(call.path)};
}

[[gnu::always_inline]] inline CallSite call_site_of(const model::Trace& trace,
                                                    model::CallRef call) {
  const model::Calls& calls = trace.ranks[call.rank].calls;
  return {calls.region[call.id], calls.path[call.id]};
}

}  // namespace landfall::analysis
