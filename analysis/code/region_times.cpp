#include "analysis/code/region_times.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "analysis/effort.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "model/path_interner.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

class RegionWalk {
 public:
  RegionWalk(const Calls& calls, const Thread& thread, RegionTimes& times)
      : calls_(calls), thread_(thread), times_(times) {}

  /// `range` lies within the open regions. It is visited in the order of time.
  void add(TimeRange range) {
    const std::size_t depth = open_.size();
    if (depth < std::min<std::size_t>(thread_.levels.size(), deepest_path)) {
      const RegionLevel& level = thread_.levels[depth];
      auto item = static_cast<std::size_t>(std::ranges::upper_bound(level.leave, range.begin) -
                                           level.leave.begin());
      for (; item < level.enter.size() && level.enter[item] < range.end; ++item) {
        const TimeRange inside = clipped({level.enter[item], level.leave[item]}, range);
        add_own({range.begin, inside.begin});
        open_.push_back(level.region[item]);
        add(inside);
        open_.pop_back();
        range.begin = inside.end;
      }
    }
    add_own(range);
  }

 private:
  void add_own(TimeRange range) {
    Duration time = range.length();
    for (const CallId call : calls_.overlapping(thread_.calls, range)) {
      time -= calls_.time_in_mpi(call, calls_.range(call).overlap(range));
    }
    if (time > Duration::zero()) {
      times_[open_] += time;
    }
  }

  const Calls& calls_;
  const Thread& thread_;
  RegionTimes& times_;
  std::vector<RegionId> open_;
};

/// All visits of a thread to one list of open regions.
struct RegionVisits {
  std::vector<RegionId> regions;
  std::vector<TimeRange> ranges;
};

/// Those to the regions of `level` within `outer`, by region.
std::map<RegionId, std::vector<TimeRange>> visits_within(const RegionLevel& level,
                                                         const RegionVisits& outer) {
  std::map<RegionId, std::vector<TimeRange>> inner;
  auto next = level.leave.begin();
  for (const TimeRange range : outer.ranges) {
    next = std::upper_bound(next, level.leave.end(), range.begin);
    for (auto item = static_cast<std::size_t>(next - level.leave.begin());
         item < level.enter.size() && level.enter[item] < range.end; ++item) {
      inner[level.region[item]].push_back(clipped({level.enter[item], level.leave[item]}, range));
    }
  }
  return inner;
}

}  // namespace

void add_region_totals(const Thread& thread, TimeRange working, RegionTimes& totals) {
  // No author divides a run more finely.
  constexpr int least_part = 1000;
  std::vector<RegionVisits> open{{{}, {working}}};
  for (std::size_t depth = 0; depth < std::min(thread.levels.size(), short_search); ++depth) {
    for (const RegionVisits& outer : std::exchange(open, {})) {
      for (auto& [region, ranges] : visits_within(thread.levels[depth], outer)) {
        if (const Duration time = time_within(ranges, working);
            time > working.length() / least_part) {
          RegionVisits& inner = open.emplace_back(RegionVisits{outer.regions, std::move(ranges)});
          inner.regions.push_back(region);
          totals[inner.regions] += time;
        }
      }
    }
  }
}

void add_region_times(const Process& process, TimeRange range, RegionTimes& times) {
  for (const Thread& thread : process.threads) {
    if (!thread.calls.empty()) {
      const TimeRange with_calls{process.calls.enter[thread.calls.first],
                                 process.calls.leave[thread.calls.last.previous()]};
      for_each_outside(process.recording_off, clipped(with_calls, range),
                       [&](TimeRange part) { RegionWalk(process.calls, thread, times).add(part); });
    }
  }
}

RegionTimes sum_region_totals(const Trace& trace, const Efficiency& efficiency,
                              const Progress& progress, const shards::Exchange& exchange) {
  RegionTimes totals;
  std::mutex mutex;
  for_each_rank(trace, progress, "Summing the regions", [&](Rank rank) {
    RegionTimes own;
    for (const Thread& thread : trace.ranks[rank].threads) {
      if (!thread.calls.empty() && thread.is_instrumented) {
        add_region_totals(thread, efficiency.ranks[rank].working, own);
      }
    }
    const std::lock_guard lock(mutex);
    shards::add_by_key(totals, own);
  });
  return shards::sum_by_key(exchange, std::move(totals));
}

}  // namespace landfall::analysis
