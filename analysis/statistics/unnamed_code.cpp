#include "analysis/statistics/unnamed_code.hpp"

#include <algorithm>
#include <map>

#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Nearly every run spends a few percent in the stripped insides of the system's libraries.
constexpr double least_unnamed_share = 0.1;

/// The innermost frame of a path in which no function but the outermost has a name; otherwise
/// invalid.
SiteId caller_of_nameless_path(const Definitions& definitions, PathId path) {
  const std::vector<SiteId> frames = definitions.frames(path);
  const auto is_named = [&](SiteId id) { return !definitions.sites[id].function.empty(); };
  return frames.empty() || std::any_of(frames.begin() + 1, frames.end(), is_named) ? SiteId()
                                                                                   : frames.back();
}

struct HiddenTime {
  Duration in_calls{};
  Duration before_calls{};
  Duration sampled{};  ///< It may be the same time as `before_calls`.
};

}  // namespace

std::vector<UnnamedCode> find_unnamed_code(const AnalysedRun& run) {
  const Definitions& definitions = run.trace.definitions;
  const Computing& computing = run.statistics.computing;
  std::map<std::pair<std::string, std::string>, HiddenTime> modules;
  const auto add = [&](SiteId id, Duration HiddenTime::*part, Duration time) {
    // Code that was made at run time has no file, and so no names to find.
    if (const Site* site = id.valid() ? &definitions.sites[id] : nullptr;
        site != nullptr && site->function.empty() && site->module.find('/') != std::string::npos) {
      modules[{site->module, site->build_id}].*part += time;
    }
  };
  for (const PathRow& row : run.statistics.paths) {
    if (!is_init_or_finalize(definitions.regions[row.site.region])) {
      add(caller_of_nameless_path(definitions, row.site.path), &HiddenTime::in_calls,
          row.totals.time());
    }
  }
  for (const StretchRow& row : computing.stretches) {
    add(caller_of_nameless_path(definitions, row.to.path), &HiddenTime::before_calls, row.time);
  }
  for (const OccupationRow& row : computing.occupations) {
    add(row.sum.site, &HiddenTime::sampled, row.sum.time);
  }

  const Duration all = std::max(computing.time, computing.sampled.total()) +
                       computing.workers.times.total() + run.statistics.totals.time();
  std::vector<UnnamedCode> found;
  for (const auto& [module, time] : modules) {
    const double part = share(time.in_calls + std::max(time.before_calls, time.sampled), all);
    if (part >= least_unnamed_share) {
      found.push_back({module.first, module.second, std::min(part, 1.0)});
    }
  }
  std::ranges::stable_sort(found, std::greater(), &UnnamedCode::share);
  return found;
}

}  // namespace landfall::analysis
