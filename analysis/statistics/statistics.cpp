#include "analysis/statistics/statistics.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "analysis/code/same_frames.hpp"
#include "analysis/parallel.hpp"
#include "analysis/recent_entries.hpp"
#include "analysis/statistics/call_bytes.hpp"
#include "analysis/statistics/messages.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

using TotalsBySite = std::unordered_map<CallSite, CallTotals, HashCallSite>;

void add_totals(TotalsBySite& sum, const TotalsBySite& more) {
  for (const auto& [site, totals] : more) {
    sum[site] += totals;
  }
}

SchedulerReading scheduler_of(const Process& process) {
  SchedulerReading sum;
  for (const Thread& thread : process.threads) {
    if (!thread.scheduler.empty()) {
      const SchedulerReading& first = thread.scheduler.front();
      const SchedulerReading& last = thread.scheduler.back();
      sum.time += last.time - first.time;
      sum.cpu_time += last.cpu_time - first.cpu_time;
      sum.run_queue_wait += last.run_queue_wait - first.run_queue_wait;
      sum.involuntary_switches += last.involuntary_switches - first.involuntary_switches;
      sum.migrations += last.migrations - first.migrations;
    }
  }
  return sum;
}

void add_calls(const Trace& trace, const TimeSplit& split, Rank rank, IdRange<CallId> ids,
               TimeRange range, RecentEntries<TotalsBySite>& totals) {
  const Calls& calls = trace.ranks[rank].calls;
  PartsCursor cursor(trace, split, rank, ids.first);
  const std::span<const Fold> folds = calls.folds_in(ids);
  auto fold = folds.begin();
  cursor.for_each(ids, range, [&](CallId id, const Parts& parts) {
    CallTotals call{.count = 1, .parts = parts, .longest_call = {rank, id}};
    call.longest = call.time();
    if (fold != folds.end() && fold->call == id) {
      call.count = fold->count;
      call.longest /= static_cast<Duration::rep>(
          std::clamp<std::uint64_t>(fold->count, 1, std::numeric_limits<Duration::rep>::max()));
      ++fold;
    }
    totals[{calls.region[id], calls.path[id]}] += call;
  });
}

TotalsBySite sum_rank(const Trace& trace, const TimeSplit& split, TimeRange range,
                      const FirstOpenRequest& first_open, RankRow& row) {
  const Process& process = trace.ranks[row.rank];
  TotalsBySite all;
  RecentEntries totals(all);
  for (const Thread& thread : process.threads) {
    add_calls(trace, split, row.rank, process.calls.overlapping(thread.calls, range), range,
              totals);
  }
  const auto add_bytes = [&](CallId call, std::uint64_t bytes) {
    if (bytes > 0 && process.calls.enter[call] <= range.end &&
        process.calls.leave[call] >= range.begin) {
      totals[{process.calls.region[call], process.calls.path[call]}].bytes += bytes;
    }
  };
  for_each_transfer(process, requests_near(trace, row.rank, range, first_open),
                    collectives_near(process, range), add_bytes);
  for (const auto& [site, of_site] : all) {
    if (is_init_or_finalize(trace.definitions.regions[site.region])) {
      row.init_and_finalize += of_site.time();
    } else {
      row.totals += of_site;
    }
  }
  return all;
}

TotalsBySite of_whole_run(const Process& process, const TotalsBySite& loaded) {
  TotalsBySite whole;
  for (const PathTotal& total : process.whole_run) {
    whole[{total.region, total.path}] += {total.count, total.bytes, {.unknown = total.time}};
  }
  for (auto& [site, totals] : whole) {
    if (const auto known = loaded.find(site); known != loaded.end()) {
      const Duration rest = std::max(Duration::zero(), totals.time() - known->second.time());
      totals = {totals.count, totals.bytes, known->second.parts, known->second.longest,
                known->second.longest_call};
      totals.parts.unknown += rest;
    }
  }
  return whole;
}

/// For each site, the first on the same source line: an unrolled or inlined call has many.
Column<SiteId, SiteId> first_on_same_line(const Definitions& definitions) {
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, SiteId> firsts;
  Column<SiteId, SiteId> result;
  for (const SiteId id : definitions.sites.ids()) {
    const Site& site = definitions.sites[id];
    result.push_back(
        site.file.empty()
            ? id
            : firsts.try_emplace({site.line, site.file, site.function}, id).first->second);
  }
  return result;
}

std::map<CallSite, CallTotals> join_paths(const Definitions& definitions,
                                          const TotalsBySite& totals) {
  const Column<PathId, PathId> first = first_with_same_frames(definitions);
  std::map<CallSite, CallSite> known;
  std::map<CallSite, CallTotals> joined;
  for (const auto& [key, sum] : std::map(totals.begin(), totals.end())) {
    if (key.path.valid()) {
      joined[known.try_emplace({key.region, first[key.path]}, key).first->second] += sum;
    }
  }
  return joined;
}

template <class Row, class Key>
std::vector<Row> costliest_first(const std::map<Key, CallTotals>& totals) {
  std::vector<Row> rows;
  rows.reserve(totals.size());
  for (const auto& [key, sum] : totals) {
    rows.push_back({key, sum});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.totals.time() > b.totals.time(); });
  return rows;
}

void tabulate(const Definitions& definitions, const TotalsBySite& totals, CallTables& statistics) {
  const Column<SiteId, SiteId> first = first_on_same_line(definitions);
  std::map<RegionId, CallTotals> functions;
  std::map<RegionId, CallTotals> without_path;
  std::map<Caller, CallTotals> sites;
  for (const auto& [key, sum] : totals) {
    functions[key.region] += sum;
    if (!key.path.valid()) {
      without_path[key.region] += sum;
    }
    if (const SiteId caller = definitions.caller(key.path); caller.valid()) {
      sites[{key.region, first[caller]}] += sum;
    }
  }
  statistics.functions = costliest_first<FunctionRow>(functions);
  statistics.without_path = costliest_first<FunctionRow>(without_path);
  statistics.sites = costliest_first<SiteRow>(sites);
  statistics.paths = costliest_first<PathRow>(join_paths(definitions, totals));
}

}  // namespace

CallTotals& CallTotals::operator+=(const CallTotals& other) {
  count += other.count;
  bytes += other.bytes;
  parts += other.parts;
  // Ties go to the first call, so that the result does not depend on the order of adding.
  if (other.longest > longest || (other.longest == longest && other.longest_call < longest_call)) {
    longest = other.longest;
    longest_call = other.longest_call;
  }
  return *this;
}

Traffic& Traffic::operator+=(const Traffic& other) {
  messages += other.messages;
  bytes += other.bytes;
  return *this;
}

bool is_init_or_finalize(const Region& region) {
  return region.role == CallRole::init || region.role == CallRole::finalize;
}

Statistics gather_statistics(const Trace& trace, const Matching& matching, const TimeSplit& split,
                             const Selection& selection, const Progress& progress,
                             const shards::Exchange& exchange, const FirstOpenRequest& first_open) {
  const auto is_wanted = [&](Rank rank) {
    return trace.ranks[rank].selected && selection.includes(rank);
  };
  std::vector<Rank> local = trace.local_ranks();
  std::erase_if(local, std::not_fn(is_wanted));

  // A call from before the loaded part is there only because its request reaches into it.
  const TimeRange range{std::max(selection.time.begin, trace.loaded.begin), selection.time.end};
  Column<Rank, RankRow> rows(trace.ranks.size());
  TotalsBySite totals;
  TotalsBySite whole_run;
  std::mutex totals_mutex;
  for_each_rank(local, progress, "Summing calls", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    rows[rank] = {
        .rank = rank, .threads = process.thread_count(), .scheduler = scheduler_of(process)};
    const TotalsBySite of_rank = sum_rank(trace, split, range, first_open, rows[rank]);
    const std::lock_guard lock(totals_mutex);
    add_totals(totals, of_rank);
    add_totals(whole_run, of_whole_run(process, of_rank));
  });
  shards::share_by_rank(exchange, trace, rows);

  Statistics statistics;
  for (const Rank rank : trace.ranks.ids()) {
    if (is_wanted(rank)) {
      statistics.ranks.push_back(rows[rank]);
      statistics.totals += rows[rank].totals;
    }
  }
  tabulate(trace.definitions, exchange.reduce(std::move(totals), add_totals), statistics);
  if (trace.has_whole_run && selection.time == all_time) {
    tabulate(trace.definitions, exchange.reduce(std::move(whole_run), add_totals),
             statistics.whole_run.emplace());
  }
  add_message_statistics(trace, matching, selection.time, first_open, progress, exchange,
                         statistics);
  statistics.computing = sum_computing(trace, local, range, progress, exchange);
  statistics.other_traffic = sum_other_traffic(trace, local, range, exchange);
  statistics.files = sum_files(trace, local, range, exchange);
  statistics.ranges = sum_ranges(trace, local, range, exchange);
  return statistics;
}

}  // namespace landfall::analysis
