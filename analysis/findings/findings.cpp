// Runs the detectors, gives each finding its gain, and tells causes from symptoms.
#include <algorithm>
#include <numeric>

#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/excerpt.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Waiting for a peer is what any cause looks like from another rank.
bool is_mere_waiting(const Finding& finding) {
  return finding.kind != Kind::serialisation && std::holds_alternative<Waiting>(finding.figures);
}

bool gains_enough(const Context& context, const Finding& finding) {
  return finding.gain >= context.threshold(least_share_gained);
}

/// Collective.
void predict_gain(Context& context, Finding& finding) {
  if (!finding.gain && finding.fix) {
    finding.gain = context.gain_of(*finding.fix);
  }
  // Less is within the error of moving that time to where it belongs.
  if (cost_of(finding.kind) == Cost::misattributed && !gains_enough(context, finding)) {
    finding.gain = Duration::zero();
    finding.fix.reset();
  }
  if (finding.fix && finding.gain && !is_mere_waiting(finding)) {
    context.earlier_fixes = context.earlier_fixes.value_or(replay::Fix()).with(*finding.fix);
    context.best_time = std::min(context.best_time, context.run_time() - *finding.gain);
  }
}

/// For how long the calls that `fix` would unblock wait in `replay`. Collective.
Duration waiting_left(const Context& context, const replay::Fix& fix,
                      const replay::Replay& replay) {
  Duration time{};
  for (const Rank rank : context.trace.local_ranks()) {
    CallId last;
    for (const replay::Saving& saving : (*fix.savings.front())[rank]) {
      if (saving.unblocks && std::exchange(last, saving.call) != saving.call) {
        time += replay.waiting_in({rank, saving.call});
      }
    }
  }
  return context.exchange.sum(time);
}

/// A finding about waits is a symptom of the cause whose fix ends most of those waits. A stall has
/// a fix of its own, so it can be one only if that gains little. Of two kinds of waiting that each
/// end the other, the one that was found first is the cause. Collective.
void find_symptoms(const Context& context, std::vector<Finding>& all) {
  std::vector<std::size_t> suspects;
  std::vector<std::size_t> causes;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const bool gains = gains_enough(context, all[at]);
    if (all[at].fix &&
        (is_mere_waiting(all[at]) || (all[at].kind == Kind::stalled_progress && !gains))) {
      suspects.push_back(at);
    }
    if (gains) {
      causes.push_back(at);
    }
  }
  std::ranges::stable_sort(causes, std::greater(), [&](std::size_t at) {
    return is_mere_waiting(all[at]) ? std::nullopt : all[at].gain;
  });
  const auto waiting_with = [&](const replay::Fix& fix) {
    const replay::Replay replay = context.replay_with(fix);
    std::vector<Duration> times(all.size());
    for (const std::size_t at : suspects) {
      times[at] = waiting_left(context, all[at].fix.value_or(replay::Fix()), replay);
    }
    return times;
  };
  std::vector<Duration> measured;
  for (const std::size_t cause : causes) {
    std::erase_if(suspects, [&](std::size_t at) { return at == cause || all[at].caused_by; });
    if (suspects.empty() || all[cause].caused_by) {
      continue;
    }
    if (measured.empty()) {
      measured = waiting_with({});
    }
    const std::vector<Duration> left = waiting_with(all[cause].fix.value_or(replay::Fix()));
    for (const std::size_t at : suspects) {
      if (2 * left[at] < measured[at]) {
        all[at].caused_by = cause;
      }
    }
  }
}

/// Waiting for the culprits of an imbalance is its symptom, even where a replay cannot hand their
/// work to a rank that has none.
void fold_under_imbalance(const Context& context, std::vector<Finding>& all) {
  const auto imbalance = std::ranges::find(all, Kind::load_imbalance, &Finding::kind);
  if (imbalance == all.end() || imbalance->is_remark) {
    return;
  }
  for (Finding& finding : all) {
    if (std::holds_alternative<Waiting>(finding.figures) && !finding.caused_by &&
        !gains_enough(context, finding) &&
        std::ranges::includes(imbalance->culprits, finding.culprits)) {
      finding.caused_by = static_cast<std::size_t>(imbalance - all.begin());
    }
  }
}

/// Among many ranks one is always last, by chance.
bool is_waiting_for_noise(const Context& context, const Finding& finding) {
  const auto* waiting = std::get_if<Waiting>(&finding.figures);
  return waiting != nullptr && is_mere_waiting(finding) && !waiting->mostly_late.valid() &&
         waiting->late_ranks.size() >= least_for_a_majority &&
         finding.gain < context.threshold(least_share_in_doubt);
}

/// A job that hangs at once leaves a record of milliseconds, and anything is a large share of that.
bool is_start_of_unfinished_run(const Context& context, const Finding& finding) {
  return context.trace.run.ending == model::RunEnding::incomplete &&
         cost_of(finding.kind) == Cost::lost && finding.gain && finding.gain < least_cost;
}

/// Some rank always has a little more to do before the main loop.
bool is_small_start_up(const Context& context, const Finding& finding) {
  const std::optional<Steps>& steps = context.analysis.steps;
  return (finding.kind == Kind::load_imbalance || is_mere_waiting(finding)) && steps &&
         finding.gain < least_cost && finding.worst.range.end <= steps->range.begin &&
         finding.typical.range.end <= steps->range.begin;
}

/// A failure, the other causes by what they are worth, warnings of wrong code, the symptoms, and
/// the remarks. Sheer volume has the bound of its gain, of which a fix is taken to reach half. It
/// is what a cause without a gain makes hard to see, so it comes after such a one.
auto place_of(const Finding& finding, bool has_cause_without_gain) {
  const bool is_volume = finding.kind == Kind::communication_bound;
  const int tier = is_failure(finding.kind)                ? 0
                   : finding.is_remark                     ? 5
                   : finding.caused_by                     ? 4
                   : finding.kind == Kind::unsafe_exchange ? 3
                   : is_volume && has_cause_without_gain   ? 2
                                                           : 1;
  const Duration on_a_rank = finding.time / std::max<Duration::rep>(std::ssize(finding.ranks), 1);
  return std::tuple(tier, -finding.gain.value_or(on_a_rank) / (is_volume ? 2 : 1), -finding.time);
}

/// Leaves out the symptoms of remarks.
std::vector<Finding> in_order(std::vector<Finding> all) {
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t at) {
    const std::optional<std::size_t> cause = all[at].caused_by;
    return cause && all[*cause].is_remark;
  });
  const bool has_cause_without_gain = std::ranges::any_of(all, [](const Finding& finding) {
    return cost_of(finding.kind) == Cost::misattributed && !finding.is_remark;
  });
  std::ranges::stable_sort(
      order, {}, [&](std::size_t at) { return place_of(all[at], has_cause_without_gain); });
  std::vector<Finding> sorted;
  for (const std::size_t at : order) {
    if (std::optional<std::size_t>& cause = sorted.emplace_back(std::move(all[at])).caused_by) {
      cause = static_cast<std::size_t>(std::ranges::find(order, *cause) - order.begin());
    }
  }
  return sorted;
}

}  // namespace

std::vector<Finding> find_all(Context& context, std::vector<Finding> unsafe_exchanges) {
  // A few selected ranks give no standard for what calls cost, and no gain for the whole run.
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
  // Crowding comes late: a rank that would have been idle anyway loses nothing by having no CPU.
  const std::vector<Detector> detectors{
      find_launch_error,
      find_deadlock,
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
      find_file_io,
      find_funnels,
      find_tokens,
      of_costs(find_scattered_placement),
      find_slow_collective,
      of_costs(find_slow_transfers),
      of_costs(find_small_operations),
      find_binding_costs,
      of_all_ranks(find_sleeping_ranks),
      find_turn_taking,
      find_late_peers,
      find_load_imbalance,
      of_all_ranks(find_uneven_tasks),
      find_slowdown,
      find_oversubscription,
      find_shared_cpus,
      find_idle_threads,
      of_all_ranks(find_unused_cores),
      of_costs(find_costly_calls),
      of_costs(find_communication_bound),
      [&](Context& /*context*/) { return std::move(unsafe_exchanges); }};
  for (const Detector& detector : detectors) {
    for (Finding& finding : detector(context)) {
      predict_gain(context, finding);
      context.found.push_back(std::move(finding));
    }
  }
  std::vector<Finding> all = std::move(context.found);
  find_symptoms(context, all);
  fold_under_imbalance(context, all);

  for (Finding& finding : all) {
    const bool is_waiting = std::holds_alternative<Waiting>(finding.figures) ||
                            finding.kind == Kind::oversubscription ||
                            finding.kind == Kind::connection_setup;
    // Among many ranks, some loss of every kind is always there.
    const bool is_among_many = context.trace.ranks.size() >= least_for_a_majority && finding.gain &&
                               cost_of(finding.kind) == Cost::lost;
    const bool is_minor = (is_waiting || is_among_many) && (!gains_enough(context, finding) ||
                                                            is_waiting_for_noise(context, finding));
    if (has_all_ranks && !finding.caused_by &&
        (is_minor || is_start_of_unfinished_run(context, finding) ||
         is_small_start_up(context, finding))) {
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
