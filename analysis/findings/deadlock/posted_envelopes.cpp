#include "analysis/findings/deadlock/posted_envelopes.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/findings/deadlock/own_needs.hpp"
#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A message's envelope, and its forms with wildcards.
std::array<Envelope, 4> receives_that_take(const Envelope& message) {
  const auto& [what, receiver, communicator, sender, tag] = message;
  return {message, Envelope{what, receiver, communicator, Rank(), tag},
          Envelope{what, receiver, communicator, sender, any_tag},
          Envelope{what, receiver, communicator, Rank(), any_tag}};
}

struct ChannelCounts {
  std::uint64_t sends = 0;
  std::uint64_t receives = 0;
  // How many of these have not completed, and have no row for their other side.
  std::uint64_t open_sends = 0;
  std::uint64_t open_receives = 0;

  ChannelCounts& operator+=(const ChannelCounts& more) {
    *this = {sends + more.sends, receives + more.receives, open_sends + more.open_sends,
             open_receives + more.open_receives};
    return *this;
  }
};

struct ChannelTallies {
  std::map<Envelope, ChannelCounts> channels;
  std::set<Envelope> wildcards;  ///< Of open receives.

  ChannelTallies& operator+=(const ChannelTallies& more) {
    add_by_key(channels, more.channels);
    wildcards.insert(more.wildcards.begin(), more.wildcards.end());
    return *this;
  }
};

/// Counts the operations that have no partner's row. Pairs of rows would cancel out.
void tally_channels(const Context& context, Rank rank, ChannelTallies& tallies) {
  const auto counts_of = [&](RequestKind kind, CommunicatorId communicator, Rank peer,
                             std::int32_t tag) -> ChannelCounts& {
    const bool sends = kind == RequestKind::send;
    return tallies
        .channels[{Awaited::message, sends ? peer : rank, communicator, sends ? rank : peer, tag}];
  };
  const Process& process = context.trace.ranks[rank];
  for (const Skipped& entry : process.skipped) {
    if (entry.kind <= RequestKind::receive) {
      ChannelCounts& counts = counts_of(entry.kind, entry.communicator, entry.peer, entry.tag);
      (entry.kind == RequestKind::send ? counts.sends : counts.receives) += entry.count;
    }
  }
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    const Rank peer = requests.peer[id];
    if (context.matching.partner[rank][id].valid() || traits.outcome == Outcome::cancelled ||
        traits.kind > RequestKind::receive) {
      continue;
    }
    const std::uint64_t open = has_completed(requests, id) ? 0 : 1;
    if (peer.valid() && requests.tag[id] != any_tag) {
      counts_of(traits.kind, requests.communicator[id], peer, requests.tag[id]) +=
          traits.kind == RequestKind::send ? ChannelCounts{1, 0, open, 0}
                                           : ChannelCounts{0, 1, 0, open};
    } else if (traits.kind == RequestKind::receive && traits.outcome != Outcome::reported) {
      tallies.wildcards.insert(
          {Awaited::receive, rank, requests.communicator[id], peer, requests.tag[id]});
    }
  }
}

}  // namespace

Envelope envelope_of(Rank rank, const Need& need) {
  const bool sends = need.what == Awaited::receive;
  return {need.what, sends ? need.peer : rank, need.communicator, sends ? rank : need.peer,
          need.tag};
}

std::set<Envelope> posted_envelopes(const Context& context, const CallsByRank& calls) {
  // For each request that could be out there, the needs that it would meet.
  std::multimap<Envelope, Envelope> wanted;
  for (const Rank rank : calls.ids()) {
    for (const BlockedCall& call : calls[rank]) {
      for (const Need& need : call.needs) {
        const Envelope own = envelope_of(rank, need);
        if (need.what == Awaited::message) {
          wanted.emplace(own, own);
        } else if (need.what == Awaited::receive) {
          for (const Envelope& receive : receives_that_take(own)) {
            wanted.emplace(receive, own);
          }
        }
      }
    }
  }
  std::set<Envelope> met;
  const auto offer = [&](const Envelope& envelope) {
    for (auto need = wanted.extract(envelope); !need.empty(); need = wanted.extract(envelope)) {
      met.insert(need.mapped());
    }
  };
  const auto is_wanted = [&](const Envelope& message) {
    const auto& [what, receiver, communicator, sender, tag] = message;
    return wanted.contains({Awaited::receive, receiver, communicator, sender, tag}) ||
           std::ranges::any_of(receives_that_take(message),
                               [&](const Envelope& receive) { return wanted.contains(receive); });
  };
  ChannelTallies tallies;
  for (const Rank rank : wanted.empty() ? std::vector<Rank>() : context.trace.local_ranks()) {
    tally_channels(context, rank, tallies);
    std::erase_if(tallies.channels, [&](const auto& entry) { return !is_wanted(entry.first); });
  }
  tallies = context.exchange.sum(std::move(tallies));
  std::ranges::for_each(tallies.wildcards, offer);
  for (const auto& [message, counts] : tallies.channels) {
    const auto& [what, receiver, communicator, sender, tag] = message;
    if (counts.sends > counts.receives - counts.open_receives) {
      std::ranges::for_each(receives_that_take(message), offer);
    }
    if (counts.receives > counts.sends - counts.open_sends) {
      offer({Awaited::receive, receiver, communicator, sender, tag});
    }
  }
  return met;
}

}  // namespace landfall::analysis::findings
