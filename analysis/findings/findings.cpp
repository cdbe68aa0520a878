// Runs the detectors in their order, and gives each finding its gain.
#include <algorithm>

#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/excerpt.hpp"
#include "analysis/findings/ranking.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Collective.
void predict_gain(Context& context, Finding& finding) {
  if (!finding.gain && finding.fix) {
    finding.gain = context.gain_of(*finding.fix);
  }
  // Misattributed time is needed work. A small gain from moving it is within the replay's error.
  if (cost_of(finding.kind) == Cost::misattributed && !gains_enough(context, finding)) {
    finding.gain = Duration::zero();
    finding.fix.reset();
  }
  if (finding.fix && finding.gain && !is_mere_waiting(finding)) {
    context.earlier_fixes = context.earlier_fixes.value_or(replay::Fix()).with(*finding.fix);
    context.best_time = std::min(context.best_time, context.run_time() - *finding.gain);
  }
}

}  // namespace

std::vector<Finding> find_all(Context& context, std::vector<Finding> unsafe_exchanges) {
  // With `--ranks`, the selected ranks do not show what is usual, and cannot be replayed.
  const bool has_all_ranks = std::ranges::all_of(context.trace.ranks, &Process::selected);
  const CallCosts costs(context);
  using Detector = std::function<std::vector<Finding>(Context&)>;
  const auto of_costs = [&](auto detector) -> Detector {
    return [&, detector](Context& context) {
      return has_all_ranks ? detector(context, costs) : std::vector<Finding>();
    };
  };
  const auto of_all_ranks = [&](auto detector) {
    return of_costs(
        [detector](Context& context, const CallCosts& /*costs*/) { return detector(context); });
  };
  // Each detector claims the time that it explains, so the most specific explanation comes first.
  const std::vector<Detector> detectors{
      // Failures of the whole job.
      find_launch_error,
      find_deadlock,
      // Causes that would otherwise look like slow transfers.
      find_stalled_progress,
      find_stalled_operations,
      of_costs(find_message_backlog),
      find_hidden_completion,
      find_batched_arrival,
      find_held_completion,
      find_false_tests,
      of_costs(find_slow_links),
      find_connection_setup,
      of_costs(find_unused_overlap),
      // Causes that would otherwise look like uneven work or slow collectives.
      find_file_io,
      find_funnels,
      find_tokens,
      of_costs(find_scattered_placement),
      // Calls that are slow or many in themselves.
      find_slow_collective,
      of_costs(find_slow_transfers),
      of_costs(find_small_operations),
      find_binding_costs,
      // The waiting that is left, and the work that causes it.
      of_all_ranks(find_sleeping_ranks),
      find_turn_taking,
      find_late_peers,
      find_load_imbalance,
      of_all_ranks(find_uneven_tasks),
      find_slowdown,
      // CPUs come late, because a rank that would have waited anyway loses nothing by having none.
      find_oversubscription,
      find_shared_cpus,
      find_idle_threads,
      of_all_ranks(find_unused_cores),
      // Whatever still holds much of the run.
      of_costs(find_costly_calls),
      of_costs(find_communication_bound),
      [&](Context& /*context*/) { return std::move(unsafe_exchanges); },
  };
  for (const Detector& detector : detectors) {
    for (Finding& finding : detector(context)) {
      predict_gain(context, finding);
      context.found.push_back(std::move(finding));
    }
  }
  std::vector<Finding> all = std::move(context.found);
  mark_symptoms(context, all);

  for (Finding& finding : all) {
    if (has_all_ranks && !finding.caused_by && is_too_minor(context, finding)) {
      finding.is_remark = true;
    }
    if (finding.caused_by || !has_all_ranks) {
      finding.gain.reset();
    }
    finding.fix.reset();
    locate_instances(context, finding);
  }
  return in_order(std::move(all));
}

}  // namespace landfall::analysis::findings
