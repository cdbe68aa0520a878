#include "analysis/findings/waiting/excess_work.hpp"

#include <mutex>
#include <set>

#include "analysis/code/computing.hpp"
#include "analysis/code/region_times.hpp"
#include "analysis/code/stretches.hpp"
#include "analysis/code/telling_frames.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/parallel.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/rates.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The stretches between two call sites on one rank.
struct Lengths {
  std::uint64_t count = 0;
  Duration median{};
};

auto stretches_on(const Context& context, Rank rank) {
  return ledger::main_stretches(context.trace, context.efficiency, context.cpu, rank);
}

/// What ran in some stretches.
struct CodeTimes {
  Profile profile;
  std::map<RegionId, Duration> regions;  ///< By the innermost one, in another tool's trace.

  void add(const Process& process, std::span<const ledger::Stretch> stretches) {
    RegionTimes times;
    for (const ledger::Stretch& stretch : stretches) {
      const TimeRange range = stretch_before(process.calls, stretch.next);
      const Thread& thread = process.threads[process.thread_of(stretch.next)];
      profile += profile_of(thread, range);
      if (!thread.levels.empty()) {
        add_region_times(process, range, times);
      }
    }
    times.erase(std::vector<RegionId>());
    for (const auto& [open, time] : times) {
      regions[open.back()] += time;
    }
  }

  CodeTimes& operator+=(const CodeTimes& more) {
    profile += more.profile;
    shards::add_by_key(regions, more.regions);
    return *this;
  }
};

/// The region that `more` has most beyond `less`, and by how much; invalid if there is none.
std::pair<RegionId, Duration> region_in_excess(const CodeTimes& more, CodeTimes less) {
  std::pair<RegionId, Duration> most{};
  for (const auto& [region, time] : more.regions) {
    if (time - less.regions[region] > most.second) {
      most = {region, time - less.regions[region]};
    }
  }
  return most;
}

/// What one rank did outside MPI.
struct RankWork {
  std::map<StretchEnds, StretchRow> stretches;
  Profile profile;
  // On its main thread.
  std::map<StretchEnds, Lengths> lengths;
  CodeTimes code;
};

/// Collective.
RankWork work_of(const Context& context, Rank rank) {
  const Trace& trace = context.trace;
  const TimeRange working = context.efficiency.ranks[rank].working;
  RankWork work;
  const std::span<const Rank> own(&rank, trace.is_local(rank) ? 1 : 0);
  for (const StretchRow& row :
       sum_computing(trace, own, working, context.progress, context.exchange).stretches) {
    work.profile += row.profile;
    work.stretches[{row.from, row.to}] = row;
  }
  std::tie(work.lengths, work.code) = context.from_rank(rank, [&] {
    for (auto& [ends, like] : stretches_on(context, rank)) {
      work.code.add(trace.ranks[rank], like);
      std::ranges::sort(like, {}, &ledger::Stretch::time);
      work.lengths[ends] = {like.size(), like[like.size() / 2].time};
    }
    return std::pair(work.lengths, work.code);
  });
  return work;
}

Duration time_between(const RankWork& work, const StretchEnds& ends) {
  const auto found = work.stretches.find(ends);
  return found == work.stretches.end() ? Duration::zero() : found->second.time;
}

/// The innermost named function, other than the outermost, that holds much of the excess.
void find_enclosing_function(const Definitions& definitions, const RankWork& own,
                             const RankWork& other, LoadImbalance::Excess& excess) {
  struct Enclosing {
    std::size_t depth = 0;
    SiteId site;
    Duration excess{};
  };
  std::map<std::string_view, Enclosing> functions;
  for (const auto& [work, sign] : {std::pair(&own, 1), std::pair(&other, -1)}) {
    for (const auto& [ends, row] : work->stretches) {
      const ActivityTimes& times = row.profile.times;
      for (const auto& [state, time] : row.profile.stacks) {
        const Duration part = scaled(row.time, share(time, times.total() - times.without_cpu));
        std::set<std::string_view> seen;
        for (const SiteId id : definitions.frames(charged_frame(definitions, state.second))) {
          const Site& site = definitions.sites[id];
          if (is_readable(site) && !site.function.empty() && seen.insert(site.function).second) {
            Enclosing& function = functions[site.function];
            function = {std::max(function.depth, seen.size()), id, function.excess + sign * part};
          }
        }
      }
    }
  }
  std::size_t deepest = 1;
  for (const auto& [name, function] : functions) {
    if (function.depth > deepest && share(function.excess, excess.time) >= dominant_share) {
      deepest = function.depth;
      excess.under = function.site;
      excess.under_it = std::min(function.excess, excess.time);
    }
  }
}

void add_sampled_excess(const Context& context, const RankWork& own, const RankWork& other,
                        Duration unsampled, WorkComparison& comparison) {
  const Definitions& definitions = context.trace.definitions;
  std::map<OccupationKey, Duration> totals;
  for (const Occupation& occupation : occupations_of(definitions, own.profile)) {
    totals[key_of(definitions, occupation)] = occupation.time;
  }
  for (const Occupation& more : excess_over(context.trace, own.profile, other.profile)) {
    if (more.time >= scaled(comparison.excess.time, least_share_gained) + unsampled &&
        more.activity != Sample::Activity::without_cpu) {
      comparison.excess.sampled.push_back(more);
      const Duration total = totals[key_of(definitions, more)];
      if (more.site.valid() && is_negligible(total - more.time, total)) {
        comparison.in_own_functions += more.time;
      }
    }
  }
}

/// How many times as long very short stretches take on one rank as on the other. Those are mostly
/// the same instructions on any rank, so they measure the hardware and not the amount of work.
std::optional<double> slowdown_of_fixed_work(const RankWork& own, const RankWork& other) {
  constexpr Duration longest = std::chrono::microseconds(2);
  std::vector<double> ratios;
  for (const auto& [ends, theirs] : other.lengths) {
    const auto ours = own.lengths.find(ends);
    if (ours != own.lengths.end() && theirs.median > Duration::zero() && theirs.median <= longest &&
        std::min(theirs.count, ours->second.count) >= least_for_a_majority) {
      ratios.push_back(share(ours->second.median, theirs.median));
    }
  }

  // Some of those stretches do grow with the rank's work, so three quarters must agree.
  return ratios.size() < least_for_a_pattern ? std::nullopt : std::optional(quartile(ratios, 1));
}

}  // namespace

WorkComparison compare_work(const Context& context, Rank rank, Rank other_rank) {
  const RankWork own = work_of(context, rank);
  const RankWork other = work_of(context, other_rank);
  WorkComparison comparison{.slowdown = slowdown_of_fixed_work(own, other)};
  LoadImbalance::Excess& excess = comparison.excess;
  for (const auto& [ends, row] : own.stretches) {
    const Duration theirs = time_between(other, ends);
    excess.time += row.time;
    comparison.in_own_stretches += is_negligible(theirs, row.time) ? row.time : Duration::zero();
    if (row.time - theirs > excess.between_those) {
      excess.between_those = row.time - theirs;
      std::tie(excess.from, excess.to) = ends;
    }
  }
  Duration of_other{};
  for (const auto& entry : other.stretches) {
    of_other += entry.second.time;
  }
  excess.time = std::max(Duration::zero(), excess.time - of_other);
  excess.between_those = std::min(excess.between_those, excess.time);
  if (const auto row = own.stretches.find({excess.from, excess.to}); row != own.stretches.end()) {
    const Profile& profile = row->second.profile;
    const std::vector<Occupation> there = occupations_of(context.trace.definitions, profile);
    if (!there.empty() && 2 * there.front().time > profile.times.total()) {
      excess.mostly_there = there.front();
    }
  }
  find_enclosing_function(context.trace.definitions, own, other, excess);
  // A rank that could not be sampled would seem to have done nothing.
  add_sampled_excess(context, own, other,
                     other.profile.times.total() == Duration::zero() ? of_other : Duration::zero(),
                     comparison);
  std::tie(excess.region, excess.in_region) = region_in_excess(own.code, other.code);
  excess.in_region = std::min(excess.in_region, excess.time);
  return comparison;
}

GrowingCode growing_code(const Context& context) {
  CodeTimes early;
  CodeTimes late;
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    CodeTimes own_early;
    CodeTimes own_late;
    for (const auto& like : stretches_on(context, rank)) {
      const std::span stretches(like.second);
      own_early.add(context.trace.ranks[rank], stretches.first(stretches.size() / 4));
      own_late.add(context.trace.ranks[rank], stretches.last(stretches.size() / 4));
    }
    const std::lock_guard lock(mutex);
    early += own_early;
    late += own_late;
  });
  early = context.exchange.sum(std::move(early));
  late = context.exchange.sum(std::move(late));
  const std::vector<Occupation> sampled = excess_over(context.trace, late.profile, early.profile);
  return {region_in_excess(late, early).first,
          sampled.empty() ? std::nullopt : std::optional(sampled.front())};
}

}  // namespace landfall::analysis::findings
