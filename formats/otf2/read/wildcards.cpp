#include "formats/otf2/read/wildcards.hpp"

#include <set>
#include <tuple>

namespace landfall::formats::otf2 {

using namespace model;

std::uint64_t receives_behind_wildcards(const Requests& requests) {
  std::set<std::tuple<CommunicatorId, Rank, std::int32_t>> wildcards;
  const auto could_have_taken = [&](CommunicatorId communicator, Rank peer, std::int32_t tag) {
    return wildcards.contains({communicator, Rank(), tag}) ||
           wildcards.contains({communicator, peer, any_tag}) ||
           wildcards.contains({communicator, Rank(), any_tag});
  };
  std::uint64_t behind = 0;
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    const bool reported = traits.outcome == Outcome::reported;
    if (traits.kind != RequestKind::receive || traits.outcome == Outcome::cancelled ||
        (reported && wildcards.empty()) || !requests.communicator[id].valid()) {
      continue;
    }
    const CommunicatorId communicator = requests.communicator[id];
    const Rank peer = requests.peer[id];
    const std::int32_t tag = requests.tag[id];
    if (!reported && (!peer.valid() || tag == any_tag)) {
      wildcards.insert({communicator, peer, tag});
    } else if (traits.outcome != Outcome::pending && could_have_taken(communicator, peer, tag)) {
      ++behind;
    }
  }
  return behind;
}

}  // namespace landfall::formats::otf2
