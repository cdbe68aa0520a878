// serialisation: each rank sends on only once it has received, so that one message passes through
// all of them in turn.
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/waiting/wait_occurrence.hpp"
#include "analysis/parallel.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// One receive of a rank.
struct Hop {
  Rank from;
  Time sent{};
  Time received{};
};

bool is_wait_in(const Context& context, Rank rank, WaitId id, CallSite site) {
  const WaitState& state = context.waits_of(rank).state(id);
  return state.reason == Reason::late_sender &&
         call_site_of(context.trace, {rank, state.call}) == site;
}

/// Those at which the ranks wait for senders long enough to matter. Collective.
std::vector<CallSite> sites_of_long_waits(const Context& context) {
  std::map<CallSite, Duration> times;
  for (const Rank rank : context.trace.local_ranks()) {
    const WaitsOfRank waits = context.waits_of(rank);
    for (const WaitId id : waits.ids()) {
      if (waits.state(id).reason == Reason::late_sender) {
        times[call_site_of(context.trace, {rank, waits.state(id).call})] += waits.time(id);
      }
    }
  }
  std::vector<CallSite> sites;
  for (const auto& [site, time] : shards::sum_by_key(context.exchange, std::move(times))) {
    // Along a chain, the mean rank waits for half of its length.
    if (2 * time >= context.threshold(least_share_gained) * std::ssize(context.trace.ranks)) {
      sites.push_back(site);
    }
  }
  return sites;
}

/// The middle one of the rank's receives that a call at `site` reports.
Hop middle_hop(const Context& context, Rank rank, CallSite site) {
  const Requests& requests = context.trace.ranks[rank].requests;
  std::vector<RequestId> receives;
  for (const RequestId id : requests.ids()) {
    if (context.matching.is_message(context.trace, {rank, id}) &&
        requests.reported_in[id].valid() &&
        call_site_of(context.trace, {rank, requests.reported_in[id]}) == site) {
      receives.push_back(id);
    }
  }
  if (receives.empty()) {
    return {};
  }
  const RequestId id = receives[receives.size() / 2];
  return {requests.peer[id], context.dependencies(rank).of(id).entered, requests.completed[id]};
}

/// The longest chain of ranks of which each sent only after its own receive. Collective.
TokenChain longest_chain(const Context& context, CallSite site) {
  Column<Rank, Hop> hops(context.trace.ranks.size());
  for_each_rank(context.trace, context.progress, looking_for_findings,
                [&](Rank rank) { hops[rank] = middle_hop(context, rank, site); });
  shards::share_by_rank(context.exchange, context.trace, hops);
  std::vector<Rank> order;
  for (const Rank rank : hops.ids()) {
    if (hops[rank].from.valid()) {
      order.push_back(rank);
    }
  }
  std::ranges::stable_sort(order, {}, [&](Rank rank) { return hops[rank].received; });
  Column<Rank, TokenChain> chains(hops.size());
  TokenChain longest;
  for (const Rank rank : order) {
    const Hop& hop = hops[rank];
    const TokenChain& before = chains[hop.from];
    chains[rank] =
        before.ranks > 0 && hops[hop.from].received <= hop.sent
            ? TokenChain{before.ranks + 1, before.length + hop.received - hops[hop.from].received}
            : TokenChain{2, hop.received - hop.sent};
    longest = chains[rank].ranks > longest.ranks ? chains[rank] : longest;
  }
  return longest;
}

RankTallies tally_waits_in(const Context& context, Rank rank, CallSite site) {
  RankTallies found(context);
  const WaitsOfRank waits = context.waits_of(rank);
  for (const WaitId id : waits.ids()) {
    if (is_wait_in(context, rank, id, site)) {
      const Occurrence wait = occurrence_of(context, rank, id, waits.time(id));
      found.add({}, wait);
      found.savings[{}].push_back(without_wait(wait));
      found.claim(wait.range);
    }
  }
  return found;
}

}  // namespace

std::vector<Finding> find_tokens(Context& context) {
  const std::size_t ranks = context.trace.ranks.size();
  if (ranks < least_for_a_majority || !context.loses_enough()) {
    return {};
  }
  std::vector<Finding> findings;
  for (const CallSite site : sites_of_long_waits(context)) {
    const TokenChain chain = longest_chain(context, site);
    if (!is_most(chain.ranks, std::uint64_t{ranks})) {
      continue;
    }
    Tallies tallies =
        tally_ranks(context, [&](Rank rank) { return tally_waits_in(context, rank, site); });
    if (auto finding = report_if_worthwhile(context, std::move(tallies), Kind::serialisation)) {
      finding->figures = chain;
      finding->culprits.clear();
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
