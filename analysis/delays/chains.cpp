#include "analysis/delays/chains.hpp"

#include <algorithm>
#include <map>

#include "analysis/effort.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Within `interval`, on the thread of `late`.
TimeRange longest_of(const Trace& trace, CallRef late, TimeRange interval, const Origin& origin) {
  const Process& process = trace.ranks[late.rank];
  const Calls& calls = process.calls;
  const IdRange<CallId> all = process.threads[process.thread_of(late.id)].calls;
  const auto site_of = [&](CallId id) {
    return all.contains(id) ? call_site_of(trace, {late.rank, id}) : CallSite();
  };
  TimeRange longest;
  const auto consider = [&](TimeRange range) {
    if (range.overlap(interval) > longest.length()) {
      longest = clipped(range, interval);
    }
  };
  const IdRange<CallId> ids = calls.overlapping(all, interval);
  for (const CallId id : IdRange<CallId>{ids.first, ids.last.next()}) {
    const CallId before = id.previous();
    const bool is_that_gap = origin.kind == Origin::Kind::computing
                                 ? site_of(before) == origin.from && site_of(id) == origin.to
                                 : origin.kind != Origin::Kind::in_call;
    if (is_that_gap) {
      consider({all.contains(before) ? calls.leave[before] : process.recorded.begin,
                all.contains(id) ? calls.enter[id] : process.recorded.end});
    }
    // The computing between folded polls lies within their one call.
    const bool is_that_call = ids.contains(id) && site_of(id) == origin.from &&
                              (origin.kind == Origin::Kind::in_call ||
                               (origin.from == origin.to && calls.fold_of(id) != nullptr));
    if (is_that_call) {
      consider(calls.range(id));
    }
  }
  return longest;
}

}  // namespace

WaitChains::WaitChains(const Trace& trace, const Analysis& analysis)
    : cpu_(find_cpu_waits(trace, analysis.efficiency, {})),
      waits_(choose_waits(trace, analysis.matching, analysis.split, {}).by_rank),
      input_{trace, analysis.matching, analysis.split, analysis.efficiency, cpu_, waits_} {}

WaitChain WaitChains::from(CallRef call) const {
  std::optional<WaitChain::Link> link;
  for (const WaitState& state : input_.split.wait_states_of(call)) {
    if (is_wait_for_peer(state.reason) && (!link || state.range.length() > link->wait.length())) {
      link = link_of(call.rank, state, state.range);
    }
  }
  WaitChain chain;
  // Waits that end at one instant can seem to cause each other, so a chain needs a bound.
  while (link && chain.links.size() < longest_scan) {
    chain.links.push_back(*link);
    link = explain(chain);
  }
  return chain;
}

WaitChain::Link WaitChains::link_of(Rank rank, const WaitState& state, TimeRange wait) const {
  return {{rank, state.call},
          wait,
          peer_of({input_.trace, input_.matching, rank}, state).call,
          state.reason == Reason::stalled};
}

std::optional<WaitChain::Link> WaitChains::explain(WaitChain& chain) const {
  const Trace& trace = input_.trace;
  const auto [call, wait, late, is_stall] = chain.links.back();
  chain.interval = wait;
  if (!late.valid()) {
    return std::nullopt;
  }
  if (is_stall) {
    chain.origin = {Origin::Kind::stall, call_site_of(trace, late)};
    chain.excess = chain.excess_of_kind = wait.length();
    chain.example = longest_of(trace, late, wait, chain.origin);
    return std::nullopt;
  }
  if (trace.loaded.begin > Time::zero() && wait.begin <= trace.loaded.begin) {
    chain.leaves_loaded_part = true;
    return std::nullopt;
  }

  const Time in_step = start_of_interval(last_in_step(input_, late, call.rank, wait.end),
                                         last_in_step(input_, call, late.rank, wait.begin));
  chain.interval = clipped({in_step, wait.end}, all_time);
  const TimeRange before_the_wait = clipped(chain.interval, {in_step, wait.begin});
  const Explanation why =
      explain_delay(input_, late, chain.interval, times_within(input_, call, before_the_wait));
  std::map<Origin::Kind, Duration> by_kind;
  Duration excess{};
  for (const auto& [origin, time] : why.excess) {
    by_kind[origin.kind] += time;
    excess += time;
  }
  if (why.waited > excess) {
    const WaitsOfRank waits = input_.waits_of(late.rank);
    WaitId longest = why.earlier_waits.first;
    for (const WaitId id : why.earlier_waits) {
      if (waits.range(id).overlap(chain.interval) > waits.range(longest).overlap(chain.interval)) {
        longest = id;
      }
    }
    return link_of(late.rank, waits.state(longest), waits.range(longest));
  }
  if (!why.excess.empty()) {
    std::tie(chain.origin, chain.excess) =
        std::ranges::max(why.excess, {}, [&by_kind](const auto& entry) {
          return std::pair(by_kind[entry.first.kind], entry.second);
        });
    chain.excess_of_kind = by_kind[chain.origin.kind];
    chain.example = longest_of(trace, late, chain.interval, chain.origin);
  }
  return std::nullopt;
}

}  // namespace landfall::analysis
