#include "analysis/replay/stretches.hpp"

#include <map>

#include "analysis/code/marked_ranges.hpp"
#include "analysis/code/naming.hpp"
#include "analysis/code/stretch_samples.hpp"
#include "analysis/rates.hpp"
#include "analysis/threads/team.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// Tells whether a path has a frame of one function.
class FunctionFinder {
 public:
  FunctionFinder(const Definitions& definitions, std::string_view name)
      : paths_(definitions.paths) {
    for (const Site& site : definitions.sites) {
      is_named_.push_back(names_function(site, name) ? 1 : 0);
    }
  }

  bool is_in(PathId path) const {
    while (path.valid() && is_named_[paths_[path].site] == 0) {
      path = paths_[path].parent;
    }
    return path.valid();
  }

 private:
  const Column<PathId, Path>& paths_;
  Column<SiteId, std::uint8_t> is_named_;
};

/// By what share a TeamPart gets shorter, if the share `saved` of its chosen work goes. A part
/// lasts as long as its slowest thread: the main one or, where that waits, one of the others.
double share_saved(const TeamPart& part, std::size_t workers, double saved) {
  const Duration of_others =
      is_negligible(part.main_waiting, part.length())
          ? std::min(part.length(), part.others_at_work / static_cast<Duration::rep>(workers))
          : part.length();
  const Duration left =
      std::max(part.length() - part.main_waiting - scaled(part.main_chosen, saved),
               scaled(of_others, 1 - saved * share(part.others_chosen, part.others_at_work)));
  return 1 - share(left, part.length());
}

void speed_up_rank(const Trace& trace, Rank rank, TimeRange working, const FunctionFinder& function,
                   double saved, Column<CallId, Duration>& times) {
  const Process& process = trace.ranks[rank];
  const auto is_chosen = [&](PathId stack) { return function.is_in(stack); };
  const Team team(trace.definitions, process, process.threads.size() > 1 ? working : TimeRange(),
                  is_chosen);
  for (const ThreadId id : process.threads.ids()) {
    const Thread& thread = process.threads[id];
    const bool has_team = id == main_thread_of(process) && team.busy_workers() > 0;
    const auto shares = sampled_shares(trace, rank, thread, working, [&](const Sample& sample) {
      const TeamPart* part = has_team ? team.part_of(sample) : nullptr;
      const bool is_shared =
          part != nullptr && !is_negligible(part->others_at_work, part->length());
      // A function that opens a region, or calls one that does, is faster as a whole.
      if (is_shared && !is_chosen(team_caller(trace.definitions, sample.frame))) {
        return share_saved(*part, team.busy_workers(), saved);
      }
      return is_chosen(sample.frame) ? saved : 0;
    });
    for_each_stretch(
        trace, rank, thread, working, [&](CallId next, const StretchEnds& ends, TimeRange range) {
          const SampledShare& like = shares.at(ends);
          const double part = like.sampled > Duration::zero() ? like.share()
                              : is_chosen(callers_throughout(trace.definitions, ends.first.path,
                                                             ends.second.path, {}))
                                  ? saved
                                  : 0;
          times[next] = std::max(Duration::zero(),
                                 times[next] - scaled(time_seen(process, thread, range), part));
        });
  }
}

/// A range is measured, so each stretch loses its own part. Returns false if the rank has none
/// such.
bool speed_up_range(const Trace& trace, Rank rank, TimeRange working, std::string_view name,
                    double saved, Column<CallId, Duration>& times) {
  const Process& process = trace.ranks[rank];
  bool has_range = false;
  for (const Thread& thread : process.threads) {
    std::vector<TimeRange> ranges;
    for (const RangeVisit& visit : visits_to(thread, [&](RegionId id) {
           return names_range(trace.definitions.regions[id], name);
         })) {
      ranges.push_back(visit.range);
    }
    if (ranges.empty() || thread.calls.empty()) {
      continue;
    }
    has_range = true;
    for_each_stretch(trace, rank, thread, working,
                     [&](CallId next, const StretchEnds& /*ends*/, TimeRange stretch) {
                       Duration inside{};
                       for_each_seen(process, thread, stretch,
                                     [&](TimeRange seen) { inside += time_within(ranges, seen); });
                       times[next] =
                           std::max(Duration::zero(), times[next] - scaled(inside, saved));
                     });
  }
  return has_range;
}

}  // namespace

void speed_up(const Trace& trace, const Efficiency& efficiency, const Speedup& speedup,
              StretchTimes& times) {
  const FunctionFinder function(trace.definitions, speedup.function);
  for (const Rank rank : trace.local_ranks()) {
    const TimeRange working = efficiency.ranks[rank].working;
    const double saved = 1 - 1 / speedup.factor;
    if (!speed_up_range(trace, rank, working, speedup.function, saved, times[rank])) {
      speed_up_rank(trace, rank, working, function, saved, times[rank]);
    }
  }
}

}  // namespace landfall::analysis::replay
