#include "analysis/findings/waiting/imbalance.hpp"

#include <numeric>

#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using Shape = LoadImbalance::Shape;

/// The better of evening the work within the roles, and between them too. Collective.
std::pair<replay::Fix, Duration> best_balance(const Context& context) {
  replay::Fix fix{{.balanced = true}};
  Duration gain = context.gain_of(fix);
  if (!context.analysis.roles.empty()) {
    const replay::Fix across{.what_if = {.balanced = true}, .across_roles = true};
    if (const Duration more = context.gain_of(across); more > gain) {
      return {across, more};
    }
  }
  return {fix, gain};
}

Duration work_on(const Context& context, Rank rank) {
  return context.efficiency.ranks[rank].computing - context.cpu.while_computing[rank];
}

/// The ranks that could share the work of `rank`, and that one.
std::vector<Rank> sharers_of(const Context& context, Rank rank, bool across_roles) {
  const std::vector<Role>& roles = context.analysis.roles;
  const auto shares_with_all = [&](const Role* role) {
    return across_roles && role != nullptr && !is_master_role(roles, *role);
  };
  const Role* own = role_played(roles, rank);
  std::vector<Rank> ranks;
  for (const Rank other : context.trace.ranks.ids()) {
    const Role* role = role_played(roles, other);
    if (takes_part(context, other) &&
        (role == own || (shares_with_all(own) && shares_with_all(role)))) {
      ranks.push_back(other);
    }
  }
  return ranks;
}

/// By how much each rank's work over the whole run exceeds the mean of those who could share it.
TimeByRank steady_excess(const Context& context, bool across_roles) {
  TimeByRank excess(context.trace.ranks.size());
  std::map<const Role*, Duration> means;
  for (const Rank rank : context.trace.ranks.ids()) {
    if (!takes_part(context, rank)) {
      continue;
    }
    const auto [mean, is_new] = means.try_emplace(role_played(context.analysis.roles, rank));
    if (is_new) {
      const std::vector<Rank> sharers = sharers_of(context, rank, across_roles);
      for (const Rank sharer : sharers) {
        mean->second += work_on(context, sharer) / std::ssize(sharers);
      }
    }
    excess[rank] = work_on(context, rank) - mean->second;
  }
  return excess;
}

Rank greatest(const TimeByRank& times) {
  return Rank(static_cast<std::size_t>(std::ranges::max_element(times) - times.begin()));
}

std::vector<Rank> with_half_of_the_greatest(const TimeByRank& times) {
  const Duration most = times[greatest(times)];
  std::vector<Rank> ranks;
  for (const Rank rank : times.ids()) {
    if (2 * times[rank] >= most && times[rank] > Duration::zero()) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

/// The rank with the median work among those that are no culprits. If all are, the one with the
/// least work.
Rank rank_to_compare(const Context& context, std::vector<Rank> sharers, Rank culprit,
                     const std::vector<Rank>& culprits) {
  std::erase(sharers, culprit);
  std::ranges::stable_sort(sharers, {}, [&](Rank rank) { return work_on(context, rank); });
  const Rank least = sharers.empty() ? Rank() : sharers.front();
  std::erase_if(sharers, [&](Rank rank) { return std::ranges::binary_search(culprits, rank); });
  return sharers.empty() ? least : sharers[(sharers.size() - 1) / 2];
}

/// Whether so many ranks lacked a CPU so often that only their totals can be trusted.
bool is_disturbed(const Context& context) {
  const auto disturbed = std::ranges::count_if(context.cpu.while_computing, [&](Duration lost) {
    return lost >= context.threshold(least_share_gained);
  });
  return static_cast<std::size_t>(disturbed) * least_for_a_majority >= context.trace.ranks.size();
}

/// Compares `rank` with a usual one, and returns nothing if there is none. Collective.
std::optional<WorkComparison> compare_culprit(Context& context, Rank rank, Diagnosis& found) {
  LoadImbalance& figures = found.figures;
  figures.rank = rank;
  figures.other = rank_to_compare(context, sharers_of(context, rank, found.fix.across_roles), rank,
                                  found.culprits);
  if (!figures.other.valid()) {
    return std::nullopt;
  }
  figures.on_rank = work_on(context, rank);
  figures.on_other = work_on(context, figures.other);
  figures.culprits = ledger::describe_rank_set(context.trace, found.culprits);
  const WorkComparison work = compare_work(context, rank, figures.other);
  figures.excess = work.excess;
  figures.slowdown = work.slowdown;
  return work;
}

/// The gain of `fix` if it is worthwhile, also once the other causes are mended. Collective.
std::optional<Duration> worthwhile_gain(const Context& context, const replay::Fix& fix,
                                        Duration of_other_causes = {}) {
  const Duration least = context.threshold(least_share_gained);
  const Duration alone = context.gain_of(fix) - of_other_causes;
  const Duration left = alone >= least ? context.gain_left_to(fix) : Duration::zero();
  // Rescheduling the tasks would also end the waits that other causes explain, so only what those
  // leave counts.
  return left >= least ? std::optional(fix.reschedules_tasks ? std::min(alone, left) : alone)
                       : std::nullopt;
}

/// Ranks that are slower than a majority. Collective.
std::optional<Diagnosis> diagnose_slow_ranks(Context& context) {
  const std::optional<ledger::SlowRanks>& slow = context.work().slow_ranks();
  if (!slow) {
    return std::nullopt;
  }
  Diagnosis found{.fix = context.with_tasks_rescheduled(context.work().without_slow_ranks()),
                  .culprits = slow->ranks};
  // Rescheduling the tasks would also even out the pauses, which are not these ranks' fault.
  const Duration of_pauses = found.fix.reschedules_tasks
                                 ? context.gain_of(context.work().without_pauses())
                                 : Duration::zero();
  const std::optional<Duration> gain = worthwhile_gain(context, found.fix, of_pauses);
  const auto work = gain ? compare_culprit(context, slow->slowest, found) : std::nullopt;
  if (!gain || !work) {
    return std::nullopt;
  }
  found.gain = *gain;
  found.figures.slow = slow;
  found.figures.shape = steady_shape(context, found.figures, found.culprits, *work);
  // If the extra work must be done, every rank of the role gets its share of it.
  const Duration spread =
      found.gain - slow->excess / std::ssize(sharers_of(context, slow->slowest, false));
  if (found.figures.shape == Shape::steady && !found.fix.reschedules_tasks &&
      !is_nearly_all(spread, found.gain)) {
    found.figures.gain_if_spread = std::max(spread, Duration::zero());
  }
  return found;
}

/// The culprits are the few ranks that have most of the pauses, if there are such. Collective.
std::optional<Diagnosis> diagnose_pauses(Context& context) {
  const Column<Rank, ledger::Pauses>& pauses = context.work().pauses();
  TimeByRank times;
  for (const ledger::Pauses& of_rank : pauses) {
    times.push_back(of_rank.time);
  }
  const Duration all = std::reduce(times.begin(), times.end());
  if (all < context.threshold(least_share_gained)) {
    return std::nullopt;
  }
  Diagnosis found{.fix = context.work().without_pauses(),
                  .culprits = with_half_of_the_greatest(times)};
  // Under a master, a pause also makes its batch of tasks end unevenly. Batches end a little
  // unevenly without pauses too, so that counts only among many workers, and for a large gain.
  if (const replay::Fix rescheduled = context.with_tasks_rescheduled(found.fix);
      rescheduled.reschedules_tasks && times.size() >= least_for_a_majority &&
      context.gain_of(rescheduled) >= context.threshold(large_share)) {
    found.fix = rescheduled;
  }
  const std::optional<Duration> gain = worthwhile_gain(context, found.fix);
  if (!gain) {
    return std::nullopt;
  }
  // A pause that all ranks make at once keeps nobody waiting, and is no imbalance. Such a pause
  // adds its whole length to the mean over the ranks, and a lone one only its share, so subtracting
  // the mean leaves the lone ones.
  const std::int64_t ranks = std::ssize(times);
  found.gain = std::min(*gain, (*gain - all / ranks) / (ranks - 1) * ranks);
  if (found.gain < context.threshold(least_share_gained) ||
      !compare_culprit(context, greatest(times), found)) {
    return std::nullopt;
  }
  Duration of_culprits{};
  for (const Rank rank : found.culprits) {
    of_culprits += times[rank];
  }
  const auto with_pauses = static_cast<std::size_t>(
      std::ranges::count_if(times, [](Duration time) { return time > Duration::zero(); }));
  if (!is_most(of_culprits, all) || (with_pauses > 1 && 2 * found.culprits.size() > with_pauses)) {
    found.culprits.clear();
  }
  ledger::Pauses& sum = found.figures.pauses;
  for (const Rank rank : pauses.ids()) {
    if (found.culprits.empty() || std::ranges::binary_search(found.culprits, rank)) {
      sum = {sum.count + pauses[rank].count, sum.among + pauses[rank].among,
             sum.time + times[rank]};
    }
  }
  found.figures.shape = Shape::rare_pauses;
  return found;
}

/// Diagnoses by the ranks' total work, for what no majority of similar ranks can show: a job of a
/// few ranks, uneven roles or tasks, or a load that moves. Collective.
std::optional<Diagnosis> diagnose_by_totals(Context& context, const TimeByRank& costs,
                                            Diagnosis found) {
  TimeByRank excess = steady_excess(context, found.fix.across_roles);
  for (const Rank hub : context.work().set_aside()) {
    excess[hub] = {};
  }
  const bool is_steady = 2 * excess[greatest(excess)] >= found.gain;
  const TimeByRank& blame = is_steady ? excess : costs;
  found.culprits = with_half_of_the_greatest(blame);
  if (found.culprits.empty() || (!is_steady && is_disturbed(context))) {
    return std::nullopt;
  }
  const std::optional<WorkComparison> work = compare_culprit(context, greatest(blame), found);
  if (!work) {
    return std::nullopt;
  }
  LoadImbalance& figures = found.figures;
  figures.shape = is_steady ? steady_shape(context, figures, found.culprits, *work) : Shape::moving;
  if (figures.shape == Shape::between_roles) {
    figures.roles = {*role_played(context.analysis.roles, figures.other),
                     *role_played(context.analysis.roles, figures.rank)};
  }
  if (figures.shape == Shape::moving || figures.shape == Shape::rare_pauses) {
    std::optional<Diagnosis> pauses = diagnose_pauses(context);
    if (pauses && (is_steady || 2 * pauses->gain >= found.gain)) {
      return pauses;
    }
    figures.shape = Shape::moving;
  }
  return found;
}

/// What even work would gain, where that is far more than the diagnoses in `found` do. Collective.
std::optional<Diagnosis> diagnose_the_rest(Context& context, const TimeByRank& costs,
                                           const std::vector<Diagnosis>& found) {
  const Duration least = context.threshold(least_share_gained);
  Diagnosis balance;
  std::tie(balance.fix, balance.gain) = best_balance(context);
  Duration explained{};
  for (const Diagnosis& one : found) {
    explained += one.gain;
  }
  if (balance.gain < least || balance.gain <= 2 * explained) {
    return std::nullopt;
  }
  balance.gain = std::min(balance.gain, context.gain_left_to(balance.fix));
  std::optional<Diagnosis> rest =
      balance.gain < least ? std::nullopt : diagnose_by_totals(context, costs, balance);
  const auto is_the_same = [&](const Diagnosis& one) {
    return one.figures.shape == Shape::rare_pauses
               ? rest->figures.shape == Shape::rare_pauses
               : std::ranges::binary_search(one.culprits, rest->figures.rank);
  };
  return rest && std::ranges::any_of(found, is_the_same) ? std::nullopt : rest;
}

}  // namespace

std::vector<Diagnosis> diagnose_imbalance(Context& context, const TimeByRank& costs) {
  const bool has_majority = context.trace.ranks.size() >= least_for_a_majority;
  std::vector<Diagnosis> found;
  if (std::optional<Diagnosis> slow = has_majority ? diagnose_slow_ranks(context) : std::nullopt) {
    found.push_back(*std::move(slow));
  }
  // Rescheduling the tasks ends any other imbalance too.
  if (!found.empty() && found.front().fix.reschedules_tasks) {
    return found;
  }
  // In a pipeline or under a master, other ranks make up for a pause, so it shows in no total.
  std::optional<Diagnosis> pauses = has_majority ? diagnose_pauses(context) : std::nullopt;
  if (pauses) {
    found.push_back(*std::move(pauses));
  }
  if (std::optional<Diagnosis> rest = diagnose_the_rest(context, costs, found)) {
    found.push_back(*std::move(rest));
  }
  return found;
}

}  // namespace landfall::analysis::findings
