#include "model/wildcards.hpp"

#include <set>
#include <tuple>

namespace landfall::model {

bool is_unresolved_wildcard(const Requests& requests, RequestId id) {
  const RequestTraits traits = requests.traits[id];
  return traits.kind == RequestKind::receive && !traits.cancelled_later &&
         (traits.outcome == Outcome::freed || traits.outcome == Outcome::pending) &&
         (!requests.communicator[id].valid() || !requests.peer[id].valid() ||
          requests.tag[id] == any_tag);
}

std::vector<RequestId> receives_behind_wildcards(const Process& process) {
  const Requests& requests = process.requests;
  const auto is_reported = [](RequestTraits traits) { return traits.outcome == Outcome::reported; };
  if (process.skipped.empty() && std::ranges::all_of(requests.traits, is_reported)) {
    return {};
  }
  std::set<std::tuple<CommunicatorId, Rank, std::int32_t>> wildcards;
  const auto is_covered = [&](CommunicatorId communicator, Rank peer, std::int32_t tag) {
    return wildcards.contains({communicator, Rank(), tag}) ||
           wildcards.contains({communicator, peer, any_tag}) ||
           wildcards.contains({communicator, Rank(), any_tag}) ||
           wildcards.contains({CommunicatorId(), Rank(), any_tag});
  };
  std::vector<RequestId> behind;
  auto skipped = process.skipped.begin();
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.kind != RequestKind::receive || traits.outcome == Outcome::cancelled ||
        traits.cancelled_later) {
      continue;
    }
    for (; skipped != process.skipped.end() && skipped->time <= process.posted(id); ++skipped) {
      if (skipped->kind == RequestKind::receive &&
          (!skipped->peer.valid() || skipped->tag == any_tag)) {
        wildcards.insert({skipped->communicator, skipped->peer, skipped->tag});
      }
    }
    const CommunicatorId communicator = requests.communicator[id];
    if (is_unresolved_wildcard(requests, id)) {
      wildcards.insert(
          {communicator, requests.peer[id], communicator.valid() ? requests.tag[id] : any_tag});
    } else if (!wildcards.empty() && requests.peer[id].valid() &&
               is_covered(communicator, requests.peer[id], requests.tag[id])) {
      behind.push_back(id);
    }
  }
  return behind;
}

}  // namespace landfall::model
