#include "analysis/replay/prediction.hpp"

#include <algorithm>

#include "analysis/code/naming.hpp"
#include "analysis/rates.hpp"
#include "analysis/replay/replay.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Whether the wait states that `wanted(Rank, const WaitState&)` picks matter on a rank of this
/// shard.
template <class Wanted>
bool holds_much_time(const Trace& trace, const Analysis& analysis, Wanted wanted) {
  return std::ranges::any_of(trace.local_ranks(), [&](Rank rank) {
    Duration time{};
    for (const WaitState& state : analysis.split.wait_states[rank]) {
      if (wanted(rank, state)) {
        time += state.range.length();
      }
    }
    return share(time, analysis.efficiency.working.length()) >= least_share_gained;
  });
}

/// Collective.
std::vector<Caveat> caveats_of(const Trace& trace, const Analysis& analysis,
                               const std::vector<WhatIf>& what_ifs,
                               const shards::Exchange& exchange) {
  std::vector<Caveat> caveats;
  const auto note = [&](Caveat caveat, bool holds_here) {
    if (exchange.any(holds_here)) {
      caveats.push_back(caveat);
    }
  };
  const auto is_asked = [&](auto change) { return std::ranges::any_of(what_ifs, change); };
  note(Caveat::incomplete_run, trace.run.ending == RunEnding::incomplete);
  note(Caveat::ranks_left_out, !std::ranges::all_of(trace.ranks, &Process::selected));
  note(Caveat::order_of_service,
       holds_much_time(trace, analysis, [&](Rank rank, const WaitState& state) {
         const RequestId request = state.request();
         return state.reason == Reason::held_lock ||
                (is_late_peer(state.reason) &&
                 (trace.region_of({rank, state.call}).role == CallRole::wait_any ||
                  (request.valid() && trace.ranks[rank].requests.traits[request].any_source)));
       }));
  note(Caveat::polling, holds_much_time(trace, analysis, [&](Rank rank, const WaitState& state) {
         return is_poll(trace.region_of({rank, state.call})) && is_wait_for_peer(state.reason);
       }));
  note(Caveat::threads, std::ranges::any_of(trace.ranks, &Process::has_several_threads_in_mpi));
  note(Caveat::unknown_time,
       holds_much_time(trace, analysis, [](Rank /*rank*/, const WaitState& state) {
         return state.reason == Reason::unknown;
       }));
  note(Caveat::crowded_cpus, std::ranges::count(analysis.findings, findings::Kind::oversubscription,
                                                &findings::Finding::kind) > 0);
  note(Caveat::clocks_disagree, analysis.matching.counts.received_before_sent > 0);
  note(Caveat::coarse_timing,
       trace.run.timing != Timing::exact && is_asked(&WhatIf::async_progress));
  note(Caveat::no_samples,
       trace.run.sample_rate == 0 && is_asked([&](const WhatIf& what_if) {
         return std::ranges::any_of(what_if.faster, [&](const Speedup& speedup) {
           return std::ranges::none_of(trace.definitions.regions, [&](const Region& region) {
             return names_range(region, speedup.function);
           });
         });
       }));
  return caveats;
}

/// Collective.
bool has_needs(const replay::Graph& graph, replay::Need::Kind kind,
               const shards::Exchange& exchange) {
  return exchange.any(std::ranges::any_of(graph.ranks, [kind](const replay::RankGraph& own) {
    return std::ranges::find(own.needs, kind, &replay::Need::kind) != own.needs.end();
  }));
}

/// Whether any call may have a part that Parts::io counts. Collective.
bool has_time_in_files(const Trace& trace, const Analysis& analysis,
                       const shards::Exchange& exchange) {
  const auto waits_for_files = [](std::span<const WaitState> states) {
    return std::ranges::any_of(states,
                               [](const WaitState& state) { return state.reason == Reason::io; });
  };
  return std::ranges::any_of(trace.definitions.regions, is_file, &Region::role) ||
         exchange.any(std::ranges::any_of(analysis.split.wait_states, waits_for_files));
}

/// What even work gains where workers sleep between polls for tasks; empty for any other run. A
/// replay would take that sleep for work, so this is the gain that the ledger gives. Even a zero
/// counts, since it keeps such a replay from promising a longer run.
std::optional<Duration> gain_of_even_tasks(const Analysis& analysis) {
  if (share(analysis.account.naps, analysis.account.held()) < least_share_gained) {
    return std::nullopt;
  }
  for (const auto* list : {&analysis.findings, &analysis.remarks}) {
    for (const findings::Finding& finding : *list) {
      if (std::holds_alternative<findings::UnevenTasks>(finding.figures) && finding.gain) {
        return finding.gain;
      }
    }
  }
  return Duration::zero();
}

}  // namespace

std::vector<WhatIf> standard_what_ifs() {
  return {{},
          {.balanced = true},
          {.ideal_network = true},
          {.async_progress = true},
          {.buffered_sends = true},
          {.balanced = true, .ideal_network = true}};
}

bool has_function(const Trace& trace, std::string_view name) {
  return std::ranges::any_of(trace.definitions.sites,
                             [name](const Site& site) { return names_function(site, name); }) ||
         std::ranges::any_of(trace.definitions.regions, [name](const Region& region) {
           return (region.role != CallRole::not_mpi && names_call(region, name)) ||
                  names_range(region, name);
         });
}

Prediction predict(const Trace& trace, const Analysis& analysis,
                   const std::vector<WhatIf>& what_ifs, const Progress& progress,
                   const shards::Exchange& exchange) {
  Prediction prediction{.measured = analysis.efficiency.working.length(),
                        .caveats = caveats_of(trace, analysis, what_ifs, exchange)};
  // Changes that differ only in what the run does not have share a replay.
  const replay::Graph& graph = *analysis.graph;
  const bool has_stalls = has_needs(graph, replay::Need::Kind::progress, exchange);
  const bool has_blocking_sends = has_needs(graph, replay::Need::Kind::receive, exchange);
  const bool has_files = has_time_in_files(trace, analysis, exchange);
  const std::optional<Duration> of_tasks = gain_of_even_tasks(analysis);
  // Each way to make a change is a replay, and a gain beyond it. The best way counts.
  using Way = std::pair<replay::Fix, Duration>;
  const auto ways_to = [&](WhatIf what_if) {
    what_if.async_progress = what_if.async_progress && has_stalls;
    what_if.buffered_sends = what_if.buffered_sends && has_blocking_sends;
    // Without files, `ideal_files` changes nothing, and the analysis has made that replay already.
    const replay::Fix fix{.what_if = what_if, .ideal_files = what_if.ideal_network && !has_files};
    std::vector<Way> ways{{fix, {}}};
    if (what_if.balanced && !analysis.roles.empty()) {
      ways.emplace_back(fix, Duration()).first.across_roles = true;
    }
    if (what_if.balanced && of_tasks) {
      ways.emplace_back(fix, *of_tasks).first.what_if.balanced = false;
    }
    return ways;
  };
  std::vector<replay::Fix> unknown;
  for (const WhatIf& what_if : what_ifs) {
    for (const auto& [fix, gain] : ways_to(what_if)) {
      if (!graph.known_time_with(fix) && std::ranges::count(unknown, fix) == 0) {
        unknown.push_back(fix);
      }
    }
  }
  const std::vector<Duration> times =
      replay::times_with(trace, analysis, graph, unknown, progress, exchange);
  const auto time_with = [&](const replay::Fix& fix) {
    const std::optional<Duration> known = graph.known_time_with(fix);
    return known ? *known : times.at(std::ranges::find(unknown, fix) - unknown.begin());
  };
  for (const WhatIf& what_if : what_ifs) {
    Duration best = Duration::max();
    for (const auto& [fix, gain] : ways_to(what_if)) {
      best = std::min(best, std::max(Duration::zero(), time_with(fix) - gain));
    }
    prediction.cases.push_back({what_if, best});
  }
  return prediction;
}

}  // namespace landfall::analysis
