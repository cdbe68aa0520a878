// One function for each way to find something. Each claims the time that it explains, so that those
// which findings.cpp calls later do not explain it again. All are collective, and give the same
// result on every shard.
#pragma once

#include <vector>

#include "analysis/findings/blind_spots.hpp"
#include "analysis/findings/context.hpp"
#include "analysis/findings/finding.hpp"

namespace landfall::analysis::findings {

class CallCosts;

// errors/
std::vector<Finding> find_launch_error(Context& context);
std::vector<Finding> find_unsafe_exchanges(Context& context);

// deadlock/
std::vector<Finding> find_deadlock(Context& context);

// progress/
std::vector<Finding> find_stalled_progress(Context& context);
std::vector<Finding> find_stalled_operations(Context& context);

// completion/
std::vector<Finding> find_hidden_completion(Context& context);
std::vector<Finding> find_batched_arrival(Context& context);
std::vector<Finding> find_held_completion(Context& context);
std::vector<Finding> find_false_tests(Context& context);

// network/
std::vector<Finding> find_connection_setup(Context& context);
std::vector<Finding> find_slow_links(Context& context, const CallCosts& costs);
std::vector<Finding> find_scattered_placement(Context& context, const CallCosts& costs);

// files/
std::vector<Finding> find_file_io(Context& context);

// collectives/
std::vector<Finding> find_slow_collective(Context& context);

// costs/
std::vector<Finding> find_message_backlog(Context& context, const CallCosts& costs);
std::vector<Finding> find_unused_overlap(Context& context, const CallCosts& costs);
std::vector<Finding> find_slow_transfers(Context& context, const CallCosts& costs);
std::vector<Finding> find_small_operations(Context& context, const CallCosts& costs);
std::vector<Finding> find_costly_calls(Context& context, const CallCosts& costs);
std::vector<Finding> find_communication_bound(Context& context, const CallCosts& costs);

// waiting/
std::vector<Finding> find_funnels(Context& context);
std::vector<Finding> find_tokens(Context& context);
std::vector<Finding> find_turn_taking(Context& context);
std::vector<Finding> find_late_peers(Context& context);
std::vector<Finding> find_load_imbalance(Context& context);
std::vector<Finding> find_slowdown(Context& context);

// cpus/
std::vector<Finding> find_oversubscription(Context& context);
std::vector<Finding> find_shared_cpus(Context& context);

// sampled/
std::vector<Finding> find_binding_costs(Context& context);
std::vector<Finding> find_sleeping_ranks(Context& context);
std::vector<Finding> find_uneven_tasks(Context& context);
std::vector<Finding> find_idle_threads(Context& context);
std::vector<Finding> find_unused_cores(Context& context);

/// Those that sleep for most of the run and hardly compute, while some other rank does: the master
/// of a farm of tasks. In rising order.
std::vector<model::Rank> ranks_that_only_sleep(const Context& context);

/// Gives a finding about CPUs its fix, and its worst instance on `rank`.
void add_cpu_evidence(const Context& context, model::Rank rank, Finding& finding);

/// Runs every other detector than the one that has found `unsafe_exchanges`. Returns findings and
/// remarks, in the order of Analysis::findings.
std::vector<Finding> find_all(Context& context, std::vector<Finding> unsafe_exchanges);

std::vector<BlindSpot> find_blind_spots(const Context& context);

}  // namespace landfall::analysis::findings
