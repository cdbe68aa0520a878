// serialisation by a funnel: one rank, the hub, exchanges messages with three quarters of the job
// from one call site, which takes longer the more ranks there are. The gain is an upper bound,
// since any remedy still has to move the data.
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/ledger/time_histogram.hpp"
#include "analysis/parallel.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Where more ranks talk to all others, that is the program's pattern, and none is a bottleneck.
constexpr std::size_t most_hubs = 2;

/// The sites at which a rank posts messages with most of the job.
std::set<CallSite> sites_for_all(const Trace& trace, Rank rank) {
  const Requests& requests = trace.ranks[rank].requests;
  const auto is_all = [&](std::size_t peers) { return is_most(peers, trace.ranks.size() - 1); };
  std::vector<bool> is_peer(trace.ranks.size());
  for (const Rank peer : requests.peer) {
    if (peer.index() < is_peer.size()) {
      is_peer[peer.index()] = true;
    }
  }
  std::map<CallSite, std::set<Rank>> peers;
  for (const RequestId id : is_all(static_cast<std::size_t>(std::ranges::count(is_peer, true)))
                                ? requests.ids()
                                : IdRange<RequestId>()) {
    peers[call_site_of(trace, {rank, requests.posted_in[id]})].insert(requests.peer[id]);
  }
  std::set<CallSite> sites;
  for (const auto& [site, of_site] : peers) {
    if (is_all(of_site.size())) {
      sites.insert(site);
    }
  }
  return sites;
}

/// A rank may be a hub in several functions, such as a master that also gathers the output.
std::vector<std::set<CallSite>> by_function(const Definitions& definitions,
                                            const std::set<CallSite>& sites) {
  std::map<std::string_view, std::set<CallSite>> named;
  for (const CallSite site : sites) {
    named[site.path.valid()
              ? std::string_view(definitions.sites[definitions.paths[site.path].site].function)
              : ""]
        .insert(site);
  }
  std::vector<std::set<CallSite>> groups;
  groups.reserve(named.size());
  for (auto& entry : named) {
    groups.push_back(std::move(entry.second));
  }
  return groups;
}

/// The calls that post or report the messages that `is_wanted` picks.
template <class IsWanted>
std::set<CallId> calls_for(const Requests& requests, IsWanted is_wanted) {
  std::set<CallId> calls;
  for (const RequestId id : requests.ids()) {
    if (requests.traits[id].kind <= RequestKind::receive && is_wanted(id)) {
      calls.insert({requests.posted_in[id], requests.reported_in[id]});
    }
  }
  calls.erase(CallId());
  return calls;
}

replay::Saving without_call(const Calls& calls, CallId call) {
  return {.range = calls.range(call), .call = call, .own_work = 1, .detaches = true};
}

/// What the hub does for its peers: those calls, and the stretches between two of them. A stretch
/// that is far longer than most is the hub's own work.
RankTallies tally_hub(const Context& context, Rank hub, const std::set<CallSite>& sites,
                      Funnel& figures) {
  const Process& process = context.trace.ranks[hub];
  const Calls& calls = process.calls;
  const std::set<CallId> own = calls_for(process.requests, [&](RequestId id) {
    const bool is_one =
        sites.contains(call_site_of(context.trace, {hub, process.requests.posted_in[id]}));
    const bool is_send = process.requests.traits[id].kind == RequestKind::send;
    (is_send ? figures.sends : figures.receives) += is_one ? 1 : 0;
    figures.bytes += is_one ? process.requests.bytes[id] : 0;
    return is_one;
  });
  const auto gap_before = [&](CallId call) {
    const bool follows = call.index() > 0 && own.contains(call.previous()) &&
                         process.thread_of(call) == process.thread_of(call.previous());
    return TimeRange{follows ? calls.leave[call.previous()] : calls.enter[call], calls.enter[call]};
  };
  ledger::TimeHistogram gaps;
  for (const CallId call : own) {
    gaps.add(gap_before(call).length());
  }
  const Duration longest_gap = scaled(gaps.quantile(0.75), clear_of_noise);

  RankTallies found(context);
  for (const CallId call : own) {
    const Parts parts = context.split.parts_of(context.trace, {hub, call});
    const TimeRange gap = gap_before(call);
    const Duration between = gap.length() <= longest_gap ? gap.length() : Duration::zero();
    const TimeRange range{calls.enter[call] - between, calls.leave[call]};
    found.add({}, {{hub, call},
                   call_site_of(context.trace, {hub, call}),
                   range,
                   parts.own_work + parts.other_messages + between});
    found.savings[{}].push_back(without_call(calls, call));
    found.savings[{}].push_back({{range.begin, calls.enter[call]}, call, 1});
    found.claim(range);
  }
  return found;
}

RankTallies tally_spoke(const Context& context, Rank rank, Rank hub,
                        const std::set<CallSite>& sites) {
  const Process& process = context.trace.ranks[rank];
  const Dependencies dependencies = context.dependencies(rank);
  RankTallies found(context);
  for (const CallId call : calls_for(process.requests, [&](RequestId id) {
         return process.requests.peer[id] == hub && sites.contains(dependencies.of(id).site);
       })) {
    found.savings[{}].push_back(without_call(process.calls, call));
    found.claim(process.calls.range(call));
  }
  return found;
}

/// Collective.
Duration gain_without_funnel(const Context& context, Rank hub, const Finding& finding) {
  const Duration by_its_work = gain_of_its_time(context, finding);
  // Serving is what a master is for, so it is a fault only at a large cost.
  if (is_master(context.analysis.roles, hub)) {
    return by_its_work >= context.threshold(large_share) && 2 * finding.time >= by_its_work
               ? by_its_work
               : Duration::zero();
  }
  if (by_its_work > Duration::zero()) {
    return by_its_work;
  }
  // A hub that has little to do still holds the ranks in step, which drains a pipeline. Waiting for
  // uneven work is no such loss.
  const replay::Fix even{{.balanced = true}};
  const replay::Fix fix = finding.fix.value_or(replay::Fix());
  const Duration least = context.threshold(least_share_in_doubt);
  const Duration gain = context.gain_of(fix);
  return gain >= least && context.gain_left_to(even.with(fix)) - context.gain_left_to(even) >= least
             ? gain
             : Duration::zero();
}

/// Collective.
std::optional<Finding> funnel_at(Context& context, Rank hub, const std::set<CallSite>& sites) {
  Funnel figures{.hub = hub};
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    return rank == hub ? tally_hub(context, hub, sites, figures)
                       : tally_spoke(context, rank, hub, sites);
  });
  std::optional<Finding> finding = report_if_worthwhile(
      context, std::move(tallies), Kind::serialisation,
      [&](const Finding& one) { return gain_without_funnel(context, hub, one); });
  if (finding) {
    figures = context.from_rank(hub, [&] { return figures; });
    figures.holds_in_step = 2 * finding->time < finding->gain;
    finding->figures = figures;
    finding->culprits = {hub};
    finding->gain_is_upper_bound = true;
  }
  return finding;
}

}  // namespace

std::vector<Finding> find_funnels(Context& context) {
  const Trace& trace = context.trace;
  if (trace.ranks.size() < least_for_a_majority || !context.loses_enough()) {
    return {};
  }
  Column<Rank, std::set<CallSite>> sites(trace.ranks.size());
  for_each_rank(trace, context.progress, looking_for_findings,
                [&](Rank rank) { sites[rank] = sites_for_all(trace, rank); });
  shards::share_by_rank(context.exchange, trace, sites);
  const auto hubs = static_cast<std::size_t>(
      std::ranges::count_if(sites, [](const auto& of_rank) { return !of_rank.empty(); }));
  std::vector<Finding> findings;
  for (const Rank hub : hubs <= most_hubs ? sites.ids() : IdRange<Rank>()) {
    for (const std::set<CallSite>& of_function : by_function(trace.definitions, sites[hub])) {
      if (std::optional<Finding> finding = funnel_at(context, hub, of_function)) {
        findings.push_back(*std::move(finding));
      }
    }
  }
  // A hub that is busy in one function makes the ranks wait in its others too. Those only seem to
  // hold the ranks in step, and are dropped.
  const auto only_holds = [](const Finding& one) {
    return std::get<Funnel>(one.figures).holds_in_step;
  };
  if (!std::ranges::all_of(findings, only_holds)) {
    std::erase_if(findings, only_holds);
  }
  return findings;
}

}  // namespace landfall::analysis::findings
