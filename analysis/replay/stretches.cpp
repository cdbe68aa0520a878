#include "analysis/replay/stretches.hpp"

#include <map>

#include "analysis/code/naming.hpp"
#include "analysis/code/stretch_callers.hpp"
#include "analysis/code/stretches.hpp"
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

/// The function's share of the stretches between each two sites: all of those that it encloses,
/// and of the others as much as it has of their samples.
std::map<StretchEnds, double> shares_of(const Trace& trace, Rank rank, TimeRange working,
                                        const FunctionFinder& function) {
  std::map<StretchEnds, Profile> profiles;
  for (const Thread& thread : trace.ranks[rank].threads) {
    for_each_stretch(trace, rank, thread, working,
                     [&](CallId /*next*/, const StretchEnds& ends, TimeRange range) {
                       profiles[ends].add(samples_in(thread, range));
                     });
  }
  std::vector<StretchRow> rows;
  rows.reserve(profiles.size());
  for (auto& [sites, profile] : profiles) {
    rows.push_back({.from = sites.first, .to = sites.second, .profile = std::move(profile)});
  }
  find_callers(trace.definitions, rows);

  std::map<StretchEnds, double> shares;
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
    const std::map<StretchEnds, double> shares = shares_of(trace, rank, working, function);
    const Process& process = trace.ranks[rank];
    for (const Thread& thread : process.threads) {
      const auto shorten = [&](CallId next, const StretchEnds& ends, TimeRange range) {
        const Duration inside = scaled(time_seen(process, thread, range), shares.at(ends));
        Duration& time = times[rank][next];
        time = std::max(Duration::zero(), time - inside + scaled(inside, 1 / speedup.factor));
      };
      for_each_stretch(trace, rank, thread, working, shorten);
    }
  }
}

}  // namespace landfall::analysis::replay
