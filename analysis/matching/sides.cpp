#include "analysis/matching/sides.hpp"

#include <iterator>
#include <tuple>

namespace landfall::analysis {

using namespace model;

bool by_channel(const Skipped& a, const Skipped& b) {
  return std::tie(a.peer, a.communicator, a.tag) < std::tie(b.peer, b.communicator, b.tag);
}

std::span<const Skipped> Side::skipped_beside(RequestId id) const {
  const Skipped channel{.communicator = process->requests.communicator[id],
                        .peer = peer(id),
                        .tag = process->requests.tag[id]};
  const auto found = std::equal_range(skipped.begin(), skipped.end(), channel, by_channel);
  return {found.first, found.second};
}

Side side_of(const Trace& trace, const Process& process, RequestKind kind,
             const PlaceTakers* takers) {
  const Requests& requests = process.requests;
  const auto takes_part = [&](RequestId id) {
    return requests.traits[id].kind == kind && requests.traits[id].outcome != Outcome::cancelled &&
           has_channel(trace, requests, id);
  };
  Side side{.process = &process, .takers = takers};
  side.ids.reserve(requests.size() / 2);
  for (const RequestId id : requests.ids()) {
    if (takes_part(id)) {
      side.ids.push_back(id);
    }
  }
  sort_stably(side.ids, [&](RequestId id) { return static_cast<std::uint32_t>(requests.tag[id]); });
  sort_stably(side.ids, [&](RequestId id) { return requests.communicator[id].index(); });
  sort_stably(side.ids, [&](RequestId id) { return requests.peer[id].index(); });

  std::copy_if(process.skipped.begin(), process.skipped.end(), std::back_inserter(side.skipped),
               [kind](const Skipped& entry) { return entry.kind == kind; });
  std::stable_sort(side.skipped.begin(), side.skipped.end(), by_channel);
  return side;
}

}  // namespace landfall::analysis
