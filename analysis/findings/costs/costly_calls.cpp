// Accounts for each call path whose own work holds a tenth of the run, or of the critical path, and
// that no other finding explains. One that is as quick as can be expected gets a remark that says
// so. Any other is a costly_call, which has figures but no gain.
#include <mutex>
#include <unordered_map>

#include "analysis/findings/costs/contrasts.hpp"
#include "analysis/findings/costs/message_queues.hpp"
#include "analysis/findings/detectors.hpp"
#include "analysis/recent_entries.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Own work and file I/O, by call path.
std::map<CallSite, Duration> own_work_of(const Context& context, Rank rank) {
  std::unordered_map<CallSite, Duration, HashCallSite> times;
  RecentEntries recent(times);
  PartsCursor cursor(context.trace, context.split, rank);
  const TimeRange working = context.efficiency.ranks[rank].working;
  const Calls& calls = context.trace.ranks[rank].calls;
  cursor.for_each(calls.ids(), working, [&](CallId call, const Parts& parts) {
    recent[{calls.region[call], calls.path[call]}] += parts.own_work + parts.io;
  });
  return {times.begin(), times.end()};
}

/// The costly call paths, with their shares of the run or of the critical path. Collective.
std::map<CallSite, double> costly_paths(const Context& context, const CallCosts& costs) {
  std::map<CallSite, double> shares;
  const auto raise = [](std::map<CallSite, double>& all, const std::map<CallSite, double>& more) {
    for (const auto& [site, part] : more) {
      all[site] = std::max(all[site], part);
    }
  };
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    if (costs.works_for(rank, large_share)) {
      for (const auto& [site, time] : own_work_of(context, rank)) {
        if (time >= context.threshold(large_share)) {
          const std::lock_guard lock(mutex);
          raise(shares, {{site, share(time, context.run_time())}});
        }
      }
    }
  });
  for (const PathPiece& step : context.analysis.critical_path.pieces) {
    if (step.in_mpi && step.time >= context.threshold(large_share)) {
      raise(shares, {{step.from, share(step.time, context.analysis.critical_path.length)}});
    }
  }
  return context.exchange.reduce(std::move(shares), raise);
}

/// For each class, the median of the quickest that has its function and about its size.
std::map<CostClass, Duration> best_times(const CostClasses& found,
                                         const std::map<CallSite, double>& paths) {
  std::map<CostClass, Duration> best;
  for (const auto& [key, times] : found.classes) {
    if (!paths.contains(key.site)) {
      continue;
    }
    Duration& time = best[key] = times.all.median();
    for (const auto& [other, theirs] : found.classes) {
      if (other.is_comparable_to(key) && other.coarser().bytes == key.coarser().bytes &&
          theirs.all.count() >= least_for_a_majority) {
        time = std::min(time, theirs.all.median());
      }
    }
  }
  return best;
}

/// The sums of CostlyCall.
struct PathSums : CostlyCall {
  Duration time{};
  std::uint64_t operations = 0;

  void fields(auto& visit) { visit(static_cast<CostlyCall&>(*this), time, operations); }
  PathSums& operator+=(const PathSums& more) {
    transfer_kind = std::max(transfer_kind, more.transfer_kind);
    calls += more.calls;
    bytes += more.bytes;
    link = {.ranks = std::max(link.ranks, more.link.ranks),
            .network = link.network || more.link.network};
    by_yardstick += more.by_yardstick;
    at_best += more.at_best;
    scattered = scattered || more.scattered;
    time += more.time;
    operations += more.operations;
    return *this;
  }
};

PathSums sums_of_call(const Context& context, const std::map<CostClass, Duration>& best,
                      const Column<RegionId, std::uint8_t>& sized_like_bcast,
                      std::uint64_t sharing_a_link, const CallCost& cost) {
  const Fold* fold = context.trace.ranks[cost.call.rank].calls.fold_of(cost.call.id);
  PathSums sums;
  sums.transfer_kind = cost.moved.transfer_kind;
  sums.calls = fold != nullptr ? fold->count : 1;
  sums.operations = std::max<std::uint64_t>(sums.calls, cost.moved.done.count);
  sums.bytes = cost.moved.done.whole_bytes();
  sums.link = link_between(context, cost.call.rank, cost.moved.peer);
  sums.link.network =
      sums.link.network || is_file(context.trace.definitions.regions[cost.site.region].role);
  std::uint64_t on_the_link = sums.bytes;
  if (const CollectiveId id = cost.moved.collective; id.valid()) {
    const Collectives& rows = context.trace.ranks[cost.call.rank].collectives;
    sums.link.ranks = std::max<std::size_t>(size_of(context.trace, rows.communicator[id]), 2);
    on_the_link *=
        sized_like_bcast[context.trace.ranks[cost.call.rank].calls.region[rows.call[id]]] != 0
            ? sums.link.rounds()
            : sums.link.ranks;
  }
  on_the_link *= sharing_a_link;
  sums.by_yardstick = sums.link.time() * static_cast<std::int64_t>(sums.operations) +
                      time_to_move(on_the_link, sums.link.bytes_per_second());
  const auto like = best.find(class_of(context, cost));
  // Where ranks share a link, the quickest calls had it to themselves, and the others cannot be
  // expected to match them.
  sums.at_best = like == best.end() || sharing_a_link > 1 ? cost.time : like->second;
  sums.scattered = cost.moved.scattered;
  sums.time = cost.time;
  return sums;
}

CostlyCall::Verdict verdict_on(const PathSums& sums) {
  // The yardstick is modest, so a healthy call takes at most twice as long.
  if (sums.time > 2 * sums.by_yardstick) {
    return CostlyCall::Verdict::unexplained;
  }
  if (sums.bytes <= sums.operations * small_bytes) {
    return CostlyCall::Verdict::many_small;
  }
  return sums.time <= far_slower * sums.at_best ? CostlyCall::Verdict::full_speed
                                                : CostlyCall::Verdict::unexplained;
}

/// The paths that a finding accounts for, at least in part.
std::set<CallSite> named_paths(const Context& context) {
  std::set<CallSite> named;
  for (const Finding& finding : context.found) {
    if (!std::holds_alternative<Waiting>(finding.figures) && finding.kind != Kind::load_imbalance &&
        finding.kind != Kind::oversubscription && finding.kind != Kind::idle_cores &&
        finding.kind != Kind::file_io && !std::holds_alternative<BindingCost>(finding.figures)) {
      named.insert(finding.sites.begin(), finding.sites.end());
    }
    if (const auto* connection = std::get_if<ConnectionSetup>(&finding.figures)) {
      named.insert(connection->sending_site);
    }
  }
  return named;
}

bool may_be_a_hiccup(const Tally& tally) {
  const Duration longest =
      tally.worst.time < beyond_one_hiccup ? tally.worst.time : Duration::zero();
  return tally.most_on_one_rank() - longest < beyond_all_hiccups;
}

/// Whether the finding explains why all calls of `rank` are slow.
bool explains_all_on(const Context& context, const Finding& finding, Rank rank) {
  return finding.kind == Kind::oversubscription &&
         finding.gain >= context.threshold(least_share_gained) &&
         std::ranges::binary_search(finding.ranks, rank);
}

}  // namespace

std::vector<Finding> find_costly_calls(Context& context, const CallCosts& costs) {
  const std::map<CallSite, double> paths = costly_paths(context, costs);
  if (paths.empty()) {
    return {};
  }
  const std::map<CostClass, Duration> best = best_times(classify_calls(context, costs), paths);
  Column<RegionId, std::uint8_t> sized_like_bcast;
  for (const Region& region : context.trace.definitions.regions) {
    sized_like_bcast.push_back(keeps_its_size(region) ? 1 : 0);
  }
  const std::uint64_t sharing_a_link = ranks_on_a_link(context.trace);
  const std::set<CallSite> named = named_paths(context);
  std::map<CallSite, PathSums> sums;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    RankTallies found(context);
    if (std::ranges::any_of(context.found, [&](const Finding& one) {
          return explains_all_on(context, one, rank);
        })) {
      return found;
    }
    std::map<CallSite, PathSums> own;
    costs.for_each(
        rank,
        [&](CallId call) {
          return paths.contains(call_site_of(context.trace, {rank, call}));
        },
        [&](CallCost cost) {
          // A detector may have claimed time that was then too little to report.
          cost.time = named.contains(cost.site) ? cost.time : cost.range.length();
          if (cost.time > Duration::zero()) {
            found.add(cost.site, cost.occurrence(cost.time));
            own[cost.site] += sums_of_call(context, best, sized_like_bcast, sharing_a_link, cost);
          }
        });
    const std::lock_guard lock(mutex);
    add_by_key(sums, own);
    return found;
  });
  sums = shards::sum_by_key(context.exchange, std::move(sums));

  std::vector<Finding> findings;
  for (const Tally& tally : add_up(context, tallies)) {
    const CallSite site = tally.worst.site;
    const bool is_named = named.contains(site);
    CostlyCall figures = sums[site];
    figures.verdict = verdict_on(sums[site]);
    const double left = share(tally.most_on_one_rank(), context.run_time());
    // A path that a finding names is accounted for, unless much of it is still unexplained.
    if (is_named && (left < large_share || figures.verdict != CostlyCall::Verdict::unexplained)) {
      continue;
    }
    // The critical path also holds the waits for a peer that never came.
    if (!is_named && tally.time < context.threshold(large_share) / 2) {
      continue;
    }
    const Rank rank = tally.worst_hit_rank();
    // A poll that finds nothing may yield its CPU, and then lasts until it gets it back.
    if (is_poll(context.trace.definitions.regions[site.region]) &&
        2 * context.analysis.accounts[rank][ledger::Heading::without_cpu] >=
            tally.most_on_one_rank()) {
      continue;
    }
    figures.share_of_run = is_named ? left : paths.at(site);
    figures.cpus_were_seen = context.cpu.totals[rank].has_value();
    figures.has_backlog = context.from_rank(
        rank, [&] { return MessageQueues::ever_reach(context, rank, least_under_way); });
    const Kind kind = figures.verdict == CostlyCall::Verdict::many_small ? Kind::small_operations
                                                                         : Kind::costly_call;
    Finding& finding = findings.emplace_back(report_cause(context, tallies, tally, kind));
    finding.figures = figures;
    finding.is_remark =
        figures.verdict != CostlyCall::Verdict::unexplained || may_be_a_hiccup(tally);
  }
  return findings;
}

}  // namespace landfall::analysis::findings
