#include "analysis/replay/stretches.hpp"

#include <map>

#include "analysis/code/naming.hpp"
#include "analysis/code/stretch_callers.hpp"
#include "analysis/rates.hpp"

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

/// Calls `visit(CallId next, SitePair, const Thread&, TimeRange)` for each stretch in `working`.
template <class Visit>
void for_each_stretch(const Trace& trace, Rank rank, TimeRange working, Visit visit) {
  const Process& process = trace.ranks[rank];
  for (const Thread& thread : process.threads) {
    for (const CallId next : thread.calls) {
      if (next == thread.calls.first) {
        continue;
      }
      const TimeRange range{process.calls.leave[next.previous()], process.calls.enter[next]};
      if (range.begin >= working.begin && range.end <= working.end) {
        const std::pair sites(call_site_of(trace, {rank, next.previous()}),
                              call_site_of(trace, {rank, next}));
        visit(next, sites, thread, range);
      }
    }
  }
}

using SitePair = std::pair<CallSite, CallSite>;

/// The function's share of the stretches between each two sites: all of those that it encloses,
/// and of the others as much as it has of their samples.
std::map<SitePair, double> shares_of(const Trace& trace, Rank rank, TimeRange working,
                                     const FunctionFinder& function) {
  std::map<SitePair, Profile> profiles;
  for_each_stretch(trace, rank, working,
                   [&](CallId /*next*/, const SitePair& sites, const Thread& thread,
                       TimeRange range) { profiles[sites].add(samples_in(thread, range)); });
  std::vector<StretchRow> rows;
  rows.reserve(profiles.size());
  for (auto& [sites, profile] : profiles) {
    rows.push_back({.from = sites.first, .to = sites.second, .profile = std::move(profile)});
  }
  find_callers(trace.definitions, rows);

  std::map<SitePair, double> shares;
  for (const StretchRow& row : rows) {
    Duration inside{};
    for (const auto& [frame, time] : row.profile.code) {
      inside += function.is_in(frame) ? time : Duration::zero();
    }
    shares[{row.from, row.to}] =
        function.is_in(row.callers) ? 1 : share(inside, row.profile.times.total());
  }
  return shares;
}

}  // namespace

void speed_up(const Trace& trace, const Efficiency& efficiency, const Speedup& speedup,
              StretchTimes& times) {
  const FunctionFinder function(trace.definitions, speedup.function);
  for (const Rank rank : trace.local_ranks()) {
    const TimeRange working = efficiency.ranks[rank].working;
    const std::map<SitePair, double> shares = shares_of(trace, rank, working, function);
    for_each_stretch(
        trace, rank, working,
        [&](CallId next, const SitePair& sites, const Thread& /*thread*/, TimeRange range) {
          const Duration inside = scaled(range.length(), shares.at(sites));
          Duration& time = times[rank][next];
          time = std::max(Duration::zero(), time - inside + scaled(inside, 1 / speedup.factor));
        });
  }
}

}  // namespace landfall::analysis::replay
