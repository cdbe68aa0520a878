// load_imbalance: with even work the run would be shorter, even after the other causes are mended.
#include <cmath>
#include <numeric>

#include "analysis/code/stretches.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/findings/excerpt.hpp"
#include "analysis/findings/waiting/excess_work.hpp"
#include "analysis/findings/waiting/wait_occurrence.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using Shape = LoadImbalance::Shape;
using TimeByRank = Column<Rank, Duration>;

bool takes_part(const Context& context, Rank rank) {
  return context.efficiency.ranks[rank].working.length() > Duration::zero();
}

/// A rank that is done early waits in MPI_Finalize. In a killed job, an early end shows nothing.
Duration idle_at_end(const Context& context, Rank rank) {
  const Duration idle = context.efficiency.working.end - context.efficiency.ranks[rank].working.end;
  return takes_part(context, rank) && context.trace.run.ending != RunEnding::incomplete &&
                 idle >= beyond_all_hiccups
             ? idle
             : Duration::zero();
}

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

/// What `balance` still gains once the other causes are mended and each rank has a CPU. Collective.
Duration gain_that_is_left(const Context& context, const replay::Fix& balance) {
  const replay::Fix others =
      with_own_cpus(context).with(context.earlier_fixes.value_or(replay::Fix()));
  return std::min(context.best_time, context.replay_with(others).time()) -
         context.replay_with(others.with(balance)).time();
}

Duration work_on(const Context& context, Rank rank) {
  return context.efficiency.ranks[rank].computing - context.cpu.while_computing[rank];
}

/// The ranks that could share the work of `rank`, and that one.
std::vector<Rank> sharers_of(const Context& context, Rank rank, bool across_roles) {
  const std::vector<Role>& roles = context.analysis.roles;
  const auto shares_with_all = [&](const Role* role) {
    return across_roles && role != nullptr && !only_dispatches(roles, *role);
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

/// The median one of those that are no culprits, or else the one with the least work.
Rank rank_to_compare(const Context& context, std::vector<Rank> sharers, Rank culprit,
                     const std::vector<Rank>& culprits) {
  std::erase(sharers, culprit);
  std::ranges::stable_sort(sharers, {}, [&](Rank rank) { return work_on(context, rank); });
  const Rank least = sharers.empty() ? Rank() : sharers.front();
  std::erase_if(sharers, [&](Rank rank) { return std::ranges::binary_search(culprits, rank); });
  return sharers.empty() ? least : sharers[(sharers.size() - 1) / 2];
}

/// Empty unless the culprits' code is slower for the place where it runs. Where they are whole
/// hosts among many, that is enough unless only some of their code is slower.
std::optional<Shape> slower_place(const LoadImbalance& figures) {
  // No hardware makes a sleep longer, but brief code runs with cold caches after a long one.
  if (std::ranges::any_of(figures.excess.sampled, [&](const Occupation& more) {
        return more.activity == Sample::Activity::asleep && 2 * more.time > figures.excess.time;
      })) {
    return std::nullopt;
  }
  const double ratio = share(figures.on_rank, figures.on_other);
  const bool is_fixed_work_slower = ratio > 1 && figures.slowdown >= 1 + (ratio - 1) / 2;
  const bool is_all_code_slower =
      figures.slow && figures.slow->is_uniform.value_or(figures.culprits.is_hardware());
  if (!is_fixed_work_slower && !is_all_code_slower) {
    return std::nullopt;
  }
  switch (figures.culprits.pattern) {
    case ledger::RankSet::Pattern::hosts:
      return Shape::slower_host;
    case ledger::RankSet::Pattern::part_of_host:
      return Shape::slower_socket;
    default:
      // More cells make all code longer too, so many ranks need the evidence of fixed work.
      return is_fixed_work_slower || figures.slow->ranks.size() == 1
                 ? std::optional(Shape::slower_core)
                 : std::nullopt;
  }
}

/// Of an imbalance that the totals of the whole run show.
Shape steady_shape(Context& context, const LoadImbalance& figures,
                   const std::vector<Rank>& culprits, const WorkComparison& work) {
  const Duration excess = figures.on_rank - figures.on_other;
  const auto holds_most = [excess](Duration time) { return 3 * time >= 2 * excess; };
  const Role* own = role_played(context.analysis.roles, figures.rank);
  const Role* other = role_played(context.analysis.roles, figures.other);
  // Two lone ranks in one function are the two sides of an exchange, rather than two roles.
  const Definitions& definitions = context.trace.definitions;
  if (own != other && own != nullptr && other != nullptr &&
      (own->ranks.size() + other->ranks.size() > 2 ||
       definitions.paths[own->busiest.path].parent !=
           definitions.paths[other->busiest.path].parent)) {
    return Shape::between_roles;
  }
  const auto& pauses = context.work().pauses();
  if (!figures.slow && holds_most(pauses[figures.rank].time - pauses[figures.other].time)) {
    return Shape::rare_pauses;
  }
  // If its own code takes far longer than the excess, the others were busy with their own
  // meanwhile.
  const bool in_own_stretches =
      holds_most(work.in_own_stretches) && 4 * work.in_own_stretches <= 5 * work.excess.time;
  if (culprits.size() == 1 && (in_own_stretches || holds_most(work.in_own_functions))) {
    return Shape::serial_section;
  }
  return slower_place(figures).value_or(Shape::steady);
}

bool stands_clear(Context& context, const LoadImbalance& figures) {
  switch (figures.shape) {
    case Shape::serial_section:
    case Shape::between_roles:
      return true;
    case Shape::moving:
      return false;  // It is what the noise between the steps consists of.
    case Shape::rare_pauses:
      return figures.pauses.time >= beyond_one_hiccup ||
             std::min<std::size_t>(context.trace.ranks.size(), figures.pauses.count) >=
                 least_for_a_majority;
    default:
      return figures.slow || context.work().differ_clearly(figures.rank, figures.other);
  }
}

/// The waits for a culprit or, without any, for anyone. A rank that is done early waits at the end.
RankTallies tally_waits_for(const Context& context, const std::vector<Rank>& culprits, Rank rank) {
  RankTallies found(context);
  const WaitsOfRank waits = context.waits_of(rank);
  for (const WaitId id : waits.ids()) {
    if (is_late_peer(waits.state(id).reason) &&
        (culprits.empty() || std::ranges::binary_search(culprits, waits[id].peer))) {
      found.add({}, occurrence_of(context, rank, id, waits.time(id)));
    }
  }
  if (const Duration idle = idle_at_end(context, rank); idle > Duration::zero()) {
    const Process& process = context.trace.ranks[rank];
    const CallRef last{rank, process.threads[main_thread_of(process)].calls.last.previous()};
    const Time end = context.efficiency.working.end;
    found.add({}, {last, call_site_of(context.trace, last), {end - idle, end}, idle});
  }
  return found;
}

/// Widens the worst instance to its whole step, or else by the wait's length before the wait.
Finding picture_imbalance(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::load_imbalance);
  TimeRange& range = finding.worst.range;
  const std::optional<Step> step = step_at(context, range.end);
  range = step ? TimeRange{std::min(range.begin, step->range.begin), step->range.end}
               : TimeRange{std::max(context.efficiency.working.begin, range.begin - range.length()),
                           range.end};
  return finding;
}

/// The ranks that waited, for anyone, for more than a tenth of the gain. Collective.
std::vector<Rank> waiting_ranks(const Context& context, Duration gain) {
  TimeByRank times(context.trace.ranks.size());
  for (const Rank rank : context.trace.local_ranks()) {
    times[rank] = idle_at_end(context, rank);
    const WaitsOfRank waits = context.waits_of(rank);
    for (const WaitId id : waits.ids()) {
      times[rank] += waits.time(id);
    }
  }
  shards::share_by_rank(context.exchange, context.trace, times);
  std::vector<Rank> ranks;
  for (const Rank rank : times.ids()) {
    if (times[rank] > gain / order_of_magnitude) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

/// Whether so many ranks lacked a CPU so often that only their totals can be trusted.
bool is_disturbed(const Context& context) {
  const auto disturbed = std::ranges::count_if(context.cpu.while_computing, [&](Duration lost) {
    return lost >= context.threshold(least_share_gained);
  });
  return static_cast<std::size_t>(disturbed) * least_for_a_majority >= context.trace.ranks.size();
}

/// One explanation of what even work would gain.
struct Diagnosis {
  replay::Fix fix;
  Duration gain{};
  std::vector<Rank> culprits;
  LoadImbalance figures;
};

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
  figures.culprits = ledger::common_ground(context.trace, found.culprits);
  const WorkComparison work = compare_work(context, rank, figures.other);
  figures.excess = work.excess;
  figures.slowdown = work.slowdown;
  return work;
}

/// The gain of `fix` if it is worthwhile, also once the other causes are mended. Collective.
std::optional<Duration> worthwhile_gain(const Context& context, const replay::Fix& fix,
                                        Duration undeserved = {}) {
  const Duration least = context.threshold(least_share_gained);
  const Duration gain = context.gain_of(fix) - undeserved;
  return gain >= least && gain_that_is_left(context, fix) >= least ? std::optional(gain)
                                                                   : std::nullopt;
}

/// Ranks that are slower than a majority. Collective.
std::optional<Diagnosis> diagnose_slow_ranks(Context& context) {
  const std::optional<ledger::SlowRanks>& slow = context.work().slow_ranks();
  if (!slow) {
    return std::nullopt;
  }
  Diagnosis found{.fix = context.work().without_slow_ranks(), .culprits = slow->ranks};
  // Dealing the tasks anew would also even out the pauses, which are not these ranks' fault.
  const Duration of_pauses = found.fix.what_if.balanced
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
  return found;
}

/// The culprits are the few ranks that have most of the pauses, if there are such. Collective.
std::optional<Diagnosis> diagnose_pauses(Context& context, const Diagnosis& balance) {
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
  const std::optional<Duration> gain = worthwhile_gain(context, found.fix);
  if (!gain) {
    return std::nullopt;
  }
  // Nobody waits for a pause that all ranks make at once. Even work leaves the whole of such a one,
  // but of any other only one rank's share.
  const Duration left = std::max(Duration::zero(), context.gain_of(balance.fix.with(found.fix)) -
                                                       context.gain_of(balance.fix));
  const std::int64_t ranks = std::ssize(times);
  found.gain = std::min(*gain, (*gain - left) / (ranks - 1) * ranks);
  if (found.gain < context.threshold(least_share_gained) ||
      !compare_culprit(context, greatest(times), found)) {
    return std::nullopt;
  }
  Duration of_culprits{};
  for (const Rank rank : found.culprits) {
    of_culprits += times[rank];
  }
  const auto struck = static_cast<std::size_t>(
      std::ranges::count_if(times, [](Duration time) { return time > Duration::zero(); }));
  if (!is_most(of_culprits, all) || (struck > 1 && 2 * found.culprits.size() > struck)) {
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

/// For what no majority of like ranks shows: a few ranks, roles, more tasks, or a load that moves.
/// Collective.
std::optional<Diagnosis> diagnose_by_totals(Context& context, const TimeByRank& costs,
                                            Diagnosis found) {
  const TimeByRank excess = steady_excess(context, found.fix.across_roles);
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
    std::optional<Diagnosis> pauses = diagnose_pauses(context, found);
    if (pauses && (is_steady || 2 * pauses->gain >= found.gain)) {
      return pauses;
    }
    figures.shape = Shape::moving;
  }
  return found;
}

/// Collective.
std::vector<Diagnosis> diagnose(Context& context, const TimeByRank& costs) {
  const Duration least = context.threshold(least_share_gained);
  Diagnosis balance;
  std::tie(balance.fix, balance.gain) = best_balance(context);
  // Slow ranks can gain more than even work would, which hands their excess to the others.
  if (2 * balance.gain < least) {
    return {};
  }
  std::vector<Diagnosis> found;
  if (std::optional<Diagnosis> slow = diagnose_slow_ranks(context)) {
    if (!is_most(balance.gain, slow->gain) && slow->figures.shape == Shape::steady) {
      slow->figures.gain_if_spread = std::max(balance.gain, Duration::zero());
    }
    found.push_back(*std::move(slow));
  }
  std::optional<Diagnosis> next;
  if (found.empty() || 2 * found.front().gain < balance.gain) {
    balance.gain = balance.gain < least
                       ? balance.gain
                       : std::min(balance.gain, gain_that_is_left(context, balance.fix));
    next = balance.gain < least ? std::nullopt : diagnose_by_totals(context, costs, balance);
  }
  if (!found.empty() &&
      (!next || std::ranges::binary_search(found.front().culprits, next->figures.rank))) {
    next = diagnose_pauses(context, balance);
  }
  if (next) {
    found.push_back(*std::move(next));
  }
  return found;
}

}  // namespace

std::vector<Finding> find_load_imbalance(Context& context) {
  // Even work gives each rank back what the run gains, so that much must have been spent waiting.
  const TimeByRank costs = context.delay_costs_of_computing();
  Duration waiting = std::reduce(costs.begin(), costs.end());
  std::int64_t ranks = 0;
  for (const Rank rank : context.trace.ranks.ids()) {
    waiting += idle_at_end(context, rank);
    ranks += takes_part(context, rank) ? 1 : 0;
  }
  if (ranks < 2 || context.trace.is_gap_loaded() ||
      waiting / ranks < context.threshold(least_share_gained) / 2) {
    return {};
  }
  std::vector<Finding> findings;
  for (Diagnosis& found : diagnose(context, costs)) {
    LoadImbalance& figures = found.figures;
    figures.load_balance = context.efficiency.pop.value_or(PopEfficiencies()).load_balance;
    figures.may_be_noise =
        found.gain < context.threshold(least_share_in_doubt) && !stands_clear(context, figures);
    Tallies tallies = tally_ranks(context, [&](const Context& same, Rank rank) {
      return tally_waits_for(same, found.culprits, rank);
    });
    for (const Tally& tally : add_up(context, tallies)) {
      Finding& finding =
          findings.emplace_back(report_cause(context, tallies, tally, picture_imbalance));
      finding.time = waiting;
      finding.ranks = waiting_ranks(context, found.gain);
      finding.culprits = found.culprits;
      if (figures.shape == Shape::slower_host || figures.shape == Shape::slower_socket) {
        finding.culprit_hosts = figures.culprits.hosts;
      }
      finding.figures = figures;
      finding.fix = found.fix;
      finding.gain = found.gain;
      finding.gain_is_upper_bound = figures.gain_if_spread.has_value();
      finding.is_remark = figures.may_be_noise;
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
