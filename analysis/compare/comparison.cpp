#include "analysis/compare/comparison.hpp"

#include <algorithm>
#include <map>

#include "analysis/compare/sites.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

using Values = std::map<std::string, std::string>;

std::vector<CallChange> largest_first(std::vector<CallChange> changes) {
  std::stable_sort(changes.begin(), changes.end(), [](const CallChange& a, const CallChange& b) {
    return std::chrono::abs(a.change()) > std::chrono::abs(b.change());
  });
  return changes;
}

std::vector<CallChange> pair_functions(const AnalysedRun& a, const AnalysedRun& b) {
  std::map<std::string_view, CallChange> by_name;
  const auto add = [&by_name](const AnalysedRun& run, CallTotals CallChange::*side) {
    for (const FunctionRow& row : run.statistics.widest_tables().functions) {
      const Region& region = run.trace.definitions.regions[row.region];
      CallChange& change = by_name[region.name];
      change.name = region.name;
      change.init_or_finalize = is_init_or_finalize(region);
      change.*side = row.totals;
    }
  };
  add(a, &CallChange::a);
  add(b, &CallChange::b);
  std::vector<CallChange> changes;
  changes.reserve(by_name.size());
  for (auto& entry : by_name) {
    changes.push_back(std::move(entry.second));
  }
  return changes;
}

/// Functions pair up by name, since two builds may differ in their files' names and folders.
std::vector<OccupationChange> pair_occupations(const AnalysedRun& a, const AnalysedRun& b) {
  std::map<OccupationKey, OccupationChange> by_name;
  const auto add = [&by_name](const AnalysedRun& run, Occupation OccupationChange::*side) {
    for (const OccupationRow& row : run.statistics.computing.occupations) {
      const auto [activity, function, module] = key_of(run.trace.definitions, row.sum);
      const std::string file = function.empty() ? module.substr(module.rfind('/') + 1) : "";
      Occupation& sum = by_name[{activity, function, file}].*side;
      sum = {activity, sum.site.valid() ? sum.site : row.sum.site, sum.time + row.sum.time};
    }
  };
  add(a, &OccupationChange::a);
  add(b, &OccupationChange::b);
  std::vector<OccupationChange> changes;
  changes.reserve(by_name.size());
  for (const auto& entry : by_name) {
    changes.push_back(entry.second);
  }
  std::ranges::stable_sort(changes, std::greater(), [](const OccupationChange& change) {
    return std::chrono::abs(change.b.time - change.a.time);
  });
  return changes;
}

bool has_outer_frames(const AnalysedRun& run) {
  const std::vector<PathRow>& rows = run.statistics.widest_tables().paths;
  return std::any_of(rows.begin(), rows.end(), [&](const PathRow& row) {
    return run.trace.definitions.frames(row.site.path).size() > 1;
  });
}

/// The function in which a finding's time was mostly spent.
std::string_view main_call(const AnalysedRun& run, std::size_t finding) {
  const std::vector<CallSite>& sites = run.analysis.findings[finding].sites;
  if (sites.empty() || !sites.front().region.valid()) {
    return {};
  }
  return run.trace.definitions.regions[sites.front().region].name;
}

/// A finding is the same in both runs if its kind is. Among several, its main call decides.
std::vector<FindingChange> pair_findings(const AnalysedRun& a, const AnalysedRun& b) {
  std::vector<FindingChange> changes(b.analysis.findings.size());
  std::vector<bool> paired(a.analysis.findings.size());
  for (const bool by_call : {true, false}) {
    for (std::size_t in_b = 0; in_b < changes.size(); ++in_b) {
      changes[in_b].b = in_b;
      for (std::size_t in_a = 0; in_a < paired.size() && !changes[in_b].a; ++in_a) {
        if (!paired[in_a] && a.analysis.findings[in_a].kind == b.analysis.findings[in_b].kind &&
            (!by_call || main_call(a, in_a) == main_call(b, in_b))) {
          changes[in_b].a = in_a;
          paired[in_a] = true;
        }
      }
    }
  }
  for (std::size_t in_a = 0; in_a < paired.size(); ++in_a) {
    if (!paired[in_a]) {
      changes.push_back({.a = in_a});
    }
  }
  return changes;
}

/// The settings of `run`, plus the values in force for which `other` has a value too. So the limits
/// of a transport that only one run used do not show as differences.
Values settings_beside(const Run& run, const Run& other) {
  Values values = run.settings;
  for (const auto& entry : run.in_force) {
    if (other.in_force.contains(entry.first) || other.settings.contains(entry.first)) {
      values.insert(entry);
    }
  }
  return values;
}

std::optional<MovedRank> first_moved_rank(const Trace& a, const Trace& b) {
  if (a.ranks.size() != b.ranks.size()) {
    return std::nullopt;
  }
  for (const Rank rank : a.ranks.ids()) {
    const Placement& in_a = a.ranks[rank].placement;
    const Placement& in_b = b.ranks[rank].placement;
    const bool other_host =
        a.definitions.host_name(in_a.host) != b.definitions.host_name(in_b.host);
    if (other_host || in_a.allowed_cpus != in_b.allowed_cpus) {
      return MovedRank{rank, other_host};
    }
  }
  return std::nullopt;
}

/// Names that identify the steps' marker in any build of the program. Empty for an MPI call without
/// a path.
std::vector<std::string> identity_of_marker(const Definitions& definitions, CallSite marker) {
  const std::vector<SiteId> frames = definitions.frames(marker.path);
  if (!marker.region.valid()) {
    return frames.empty() ? std::vector<std::string>()
                          : std::vector{definitions.sites[frames.back()].function};
  }
  const Region& region = definitions.regions[marker.region];
  if (region.role == CallRole::not_mpi) {
    return {region.name};
  }
  // One function can make the same call in an inner and in an outer loop, so lines count.
  std::vector<std::string> identity;
  identity.reserve(frames.size() + 1);
  for (const SiteId frame : frames) {
    identity.push_back(definitions.sites[frame].label());
  }
  if (!identity.empty()) {
    identity.push_back(region.name);
  }
  return identity;
}

/// Either the same count or the same marker is enough. An edit or another number of ranks can
/// change a loop's marker but not its count, and a longer input changes its count but not its
/// marker.
bool have_same_loop(const AnalysedRun& a, const AnalysedRun& b, bool steps_are_chosen) {
  if (!a.analysis.steps || !b.analysis.steps) {
    return false;
  }
  const auto marker = identity_of_marker(a.trace.definitions, a.analysis.steps->marker);
  return steps_are_chosen || a.analysis.steps->count == b.analysis.steps->count ||
         (!marker.empty() &&
          marker == identity_of_marker(b.trace.definitions, b.analysis.steps->marker));
}

std::optional<Scaling> scaling_between(const AnalysedRun& a, const AnalysedRun& b,
                                       bool is_same_loop) {
  const auto is_whole = [](const AnalysedRun& run) {
    return run.trace.run.ending != RunEnding::incomplete && run.analysis.efficiency.pop &&
           run.statistics.ranks.size() == run.trace.ranks.size();
  };
  if (a.trace.ranks.size() == b.trace.ranks.size() || !is_whole(a) || !is_whole(b)) {
    return std::nullopt;
  }
  const bool b_has_more = b.trace.ranks.size() > a.trace.ranks.size();
  const AnalysedRun& small = b_has_more ? a : b;
  const AnalysedRun& large = b_has_more ? b : a;
  Scaling scaling{
      b_has_more,
      static_cast<double>(large.trace.ranks.size()) / static_cast<double>(small.trace.ranks.size()),
      share(small.analysis.efficiency.working.length(),
            large.analysis.efficiency.working.length())};
  if (is_same_loop && small.analysis.steps && large.analysis.steps) {
    scaling.speed_up_of_steps = share(small.analysis.steps->median, large.analysis.steps->median);
  }
  return scaling;
}

}  // namespace

std::vector<Difference> differences(const Values& a, const Values& b) {
  std::map<std::string_view, Difference> all;
  for (const auto& [name, value] : a) {
    all[name] = {name, value, std::nullopt};
  }
  for (const auto& [name, value] : b) {
    all[name].name = name;
    all[name].b = value;
  }
  std::vector<Difference> result;
  for (auto& entry : all) {
    if (entry.second.a != entry.second.b) {
      result.push_back(std::move(entry.second));
    }
  }
  return result;
}

bool records_settings(const Run& run) {
  return !run.library.empty() || !run.settings.empty();
}

Comparison compare(const AnalysedRun& a, const AnalysedRun& b, bool steps_are_chosen) {
  const bool is_same_loop = have_same_loop(a, b, steps_are_chosen);
  Comparison comparison{.scaling = scaling_between(a, b, is_same_loop),
                        .calls = largest_first(pair_functions(a, b)),
                        .findings = pair_findings(a, b),
                        .first_moved = first_moved_rank(a.trace, b.trace),
                        .is_same_loop = is_same_loop};
  const double time_a = in_seconds(a.analysis.efficiency.working.length());
  if (time_a > 0) {
    comparison.slowdown = in_seconds(b.analysis.efficiency.working.length()) / time_a - 1;
  }
  if (!a.statistics.widest_tables().sites.empty() && !b.statistics.widest_tables().sites.empty()) {
    comparison.sites = largest_first(pair_sites(a, b));
  }
  if (a.trace.run.sample_rate > 0 && b.trace.run.sample_rate > 0) {
    comparison.occupations = pair_occupations(a, b);
  }
  if (!a.statistics.widest_tables().paths.empty() && !b.statistics.widest_tables().paths.empty() &&
      has_outer_frames(a) == has_outer_frames(b)) {
    comparison.paths = largest_first(pair_paths(a, b));
  }
  if (records_settings(a.trace.run) && records_settings(b.trace.run)) {
    comparison.settings = differences(settings_beside(a.trace.run, b.trace.run),
                                      settings_beside(b.trace.run, a.trace.run));
  }
  return comparison;
}

}  // namespace landfall::analysis
