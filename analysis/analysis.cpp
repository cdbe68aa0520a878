#include "analysis/analysis.hpp"

#include "analysis/findings/detectors.hpp"
#include "analysis/hangs/endings.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

/// Measures the steady state apart from start-up, and the roles within it.
void measure_steps_and_roles(const model::Trace& trace, const model::Progress& progress,
                             const shards::Exchange& exchange, Analysis& analysis) {
  const Efficiency& whole = analysis.efficiency;
  if (!analysis.steps) {
    analysis.roles = find_roles(trace, whole.ranks, progress, exchange);
    for (Role& role : analysis.roles) {
      role.pop = whole.unrecorded_ends.empty() ? role.pop : std::nullopt;
    }
    return;
  }
  Steps& steps = *analysis.steps;
  const auto steady = times_within(trace, whole, steps.range, progress, exchange);
  steps.steady = pop_of(steady);
  steps.start_up = pop_of(times_within(trace, whole, {{}, steps.range.begin}, progress, exchange));
  analysis.roles = find_roles(trace, steady, progress, exchange);
}

/// What an ideal network would save is lost to transfers, and the rest to serialisation.
void split_communication(const findings::Context& context, Efficiency& efficiency) {
  if (efficiency.pop) {
    const model::Duration saved =
        context.gain_of({.what_if = {.ideal_network = true}, .ideal_files = true});
    efficiency.transfer =
        std::clamp(1 - share(saved, context.run_time()), efficiency.pop->communication, 1.0);
  }
}

void fill_ledger(const model::Trace& trace, bool are_steps_chosen, const model::Progress& progress,
                 const shards::Exchange& exchange, Analysis& analysis) {
  analysis.efficiency = measure_efficiency(trace, analysis.matching, progress, exchange);
  analysis.cores = find_cores(trace, exchange);
  analysis.hybrid = measure_hybrid_efficiency(trace, analysis.efficiency, analysis.cores, exchange);
  analysis.file_works =
      find_file_work(trace, analysis.split, analysis.efficiency, progress, exchange);
  analysis.accounts = ledger::book_time(trace, analysis.split, analysis.efficiency, analysis.cores,
                                        analysis.file_works, progress, exchange);
  analysis.account = ledger::sum_of_accounts(analysis.accounts);
  analysis.region_totals = sum_region_totals(trace, analysis.efficiency, progress, exchange);
  // If the user has chosen the steps, the time before the first need not be start-up.
  analysis.parts =
      ledger::divide_run(trace, analysis.efficiency,
                         are_steps_chosen ? std::nullopt : analysis.steps, progress, exchange);
  measure_steps_and_roles(trace, progress, exchange, analysis);
}

void find_causes(const model::Trace& trace, bool keeps_delays, const model::Progress& progress,
                 const shards::Exchange& exchange, Analysis& analysis) {
  analysis.critical_path =
      find_critical_path(trace, analysis.matching, analysis.split, analysis.efficiency, exchange);
  const CpuWaits cpu = find_cpu_waits(trace, analysis.efficiency, exchange);
  DelayCosts delays = find_delay_costs(trace, analysis.matching, analysis.split,
                                       analysis.efficiency, cpu, keeps_delays, progress, exchange);
  analysis.delays = std::move(delays.of_ranks);
  analysis.causes = list_causes(trace, delays, exchange);
  const auto graph = std::make_shared<replay::Graph>();
  findings::Context context(trace, analysis, cpu, delays, *graph, progress, exchange);
  // This detector builds a replay graph of its own. It runs first, so that the two graphs are never
  // in memory together.
  std::vector<findings::Finding> unsafe = findings::find_unsafe_exchanges(context);
  *graph = replay::build_graph(trace, analysis, progress, exchange);
  analysis.graph = {graph};
  split_communication(context, analysis.efficiency);
  for (findings::Finding& finding : findings::find_all(context, std::move(unsafe))) {
    (finding.is_remark ? analysis.remarks : analysis.findings).push_back(std::move(finding));
  }
  analysis.blind_spots = findings::find_blind_spots(context);
  analysis.open_calls = find_open_calls(trace, exchange);
}

}  // namespace

Analysis analyse(const model::Trace& trace, const model::Progress& progress,
                 const shards::Exchange& exchange, std::optional<Steps> steps, Depth depth,
                 bool keeps_delays) {
  Analysis analysis{depth};
  if (depth == Depth::timeline) {
    analysis.split.wait_states.resize(trace.ranks.size());
    analysis.efficiency = find_working_ranges(trace, progress, exchange);
    return analysis;
  }
  const bool are_steps_chosen = steps.has_value();
  // First, so that its working memory is free again before the tables of events grow.
  analysis.steps = steps ? std::move(steps) : find_steps(trace, {}, progress, exchange);
  analysis.matching = match(trace, progress, exchange);
  analysis.split = split_time(trace, analysis.matching, progress, exchange);
  book_waits_after_a_death(trace, exchange, analysis.split);
  if (depth >= Depth::ledger) {
    fill_ledger(trace, are_steps_chosen, progress, exchange, analysis);
  }
  if (depth >= Depth::findings) {
    find_causes(trace, keeps_delays, progress, exchange, analysis);
  }
  return analysis;
}

}  // namespace landfall::analysis
