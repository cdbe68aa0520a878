#include "analysis/findings/ranking.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

Duration time_on_a_rank(const Finding& finding) {
  return finding.time / std::max<Duration::rep>(std::ssize(finding.ranks), 1);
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

/// Among many ranks, one is always last by chance. Waiting for no rank in particular needs a larger
/// gain.
bool is_waiting_for_noise(const Context& context, const Finding& finding) {
  const auto* waiting = std::get_if<Waiting>(&finding.figures);
  return waiting != nullptr && is_mere_waiting(finding) && !waiting->mostly_late.valid() &&
         waiting->late_ranks.size() >= least_for_a_majority &&
         finding.gain < context.threshold(least_share_in_doubt);
}

/// Among a few ranks, a loss without a gain is still worth reading if it is a large part of their
/// time.
bool is_trifling(const Context& context, const Finding& finding) {
  return finding.gain < scaled(context.run_time(), trifling_share) &&
         time_on_a_rank(finding) < scaled(context.run_time(), large_share);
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

/// The key to sort by: a failure, the other causes by their gain, warnings of wrong code, the
/// symptoms, and the remarks. The gain of communication_bound is an upper bound, so it is ranked by
/// half of it. It also follows any finding of misattributed time, which has no gain but says more
/// about the same calls.
auto place_of(const Finding& finding, bool has_cause_without_gain) {
  const bool is_volume = finding.kind == Kind::communication_bound;
  const int tier = is_failure(finding.kind)                ? 0
                   : finding.is_remark                     ? 5
                   : finding.caused_by                     ? 4
                   : finding.kind == Kind::unsafe_exchange ? 3
                   : is_volume && has_cause_without_gain   ? 2
                                                           : 1;
  return std::tuple(tier, -finding.gain.value_or(time_on_a_rank(finding)) / (is_volume ? 2 : 1),
                    -finding.time);
}

}  // namespace

void mark_symptoms(const Context& context, std::vector<Finding>& all) {
  find_symptoms(context, all);
  fold_under_imbalance(context, all);
}

bool is_too_minor(const Context& context, const Finding& finding) {
  const bool is_waiting = std::holds_alternative<Waiting>(finding.figures) ||
                          finding.kind == Kind::oversubscription ||
                          finding.kind == Kind::connection_setup;
  const bool is_gain_known = finding.gain && cost_of(finding.kind) == Cost::lost;
  // Among many ranks there is always some loss of every kind, so each must gain enough.
  const bool is_among_many = is_gain_known && context.trace.ranks.size() >= least_for_a_majority;
  const bool is_minor = (is_waiting || is_among_many) &&
                        (!gains_enough(context, finding) || is_waiting_for_noise(context, finding));
  return is_minor || (is_gain_known && is_trifling(context, finding)) ||
         is_start_of_unfinished_run(context, finding) || is_small_start_up(context, finding);
}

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

}  // namespace landfall::analysis::findings
