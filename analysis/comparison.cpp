#include "analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/comparison_sites.hpp"
#include "analysis/run_description.hpp"
#include "model/wording.hpp"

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
    for (const FunctionRow& row : run.statistics.functions) {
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

/// What was set, and what the library chose by itself where that says something about `other`.
/// The limits of a transport that only one run used are no difference of their own.
Values settings_beside(const Run& run, const Run& other) {
  Values values = run.settings;
  for (const auto& entry : run.in_force) {
    if (other.in_force.contains(entry.first) || other.settings.contains(entry.first)) {
      values.insert(entry);
    }
  }
  return values;
}

Values circumstances_of(const Trace& trace) {
  Values values;
  for (const Circumstance& entry : describe_run(trace)) {
    values[entry.name] = entry.value;
  }
  return values;
}

/// A description lists only the first few hosts and bindings, so a later rank may differ unseen.
std::optional<Difference> first_moved_rank(const Trace& a, const Trace& b) {
  const auto host_name = [](const Trace& trace, Rank rank) {
    const HostId host = trace.ranks[rank].placement.host;
    return host.valid() ? trace.definitions.hosts[host].name : "";
  };
  for (const Rank rank : a.ranks.ids()) {
    const Placement& in_a = a.ranks[rank].placement;
    const Placement& in_b = b.ranks[rank].placement;
    if (host_name(a, rank) != host_name(b, rank)) {
      return Difference{fmt::format("host of rank {}", rank.index()), host_name(a, rank),
                        host_name(b, rank)};
    }
    if (in_a.allowed_cpus != in_b.allowed_cpus) {
      return Difference{fmt::format("binding of rank {}", rank.index()), describe_cpus(in_a),
                        describe_cpus(in_b)};
    }
  }
  return std::nullopt;
}

std::vector<Difference> compare_circumstances(const Trace& a, const Trace& b) {
  std::vector<Difference> result = differences(circumstances_of(a), circumstances_of(b));
  const bool placement_shown = std::any_of(result.begin(), result.end(), [](const Difference& row) {
    return row.name == "ranks" || row.name == "hosts" || row.name == "binding";
  });
  if (const auto moved = placement_shown ? std::nullopt : first_moved_rank(a, b)) {
    result.push_back(*moved);
  }
  return result;
}

bool records_settings(const Run& run) {
  return !run.library.empty() || !run.settings.empty();
}

std::vector<std::string> caveats_of(const AnalysedRun& a, const AnalysedRun& b) {
  std::vector<std::string> caveats;
  if (a.trace.ranks.size() != b.trace.ranks.size()) {
    caveats.push_back(fmt::format("A has {} and B has {}, so compare times per rank, not sums.",
                                  format_count(a.trace.ranks.size(), "rank"),
                                  format_count(b.trace.ranks.size())));
  }
  if (a.trace.run.timing != b.trace.run.timing) {
    caveats.push_back(fmt::format(
        "Completion timing is {} in A and {} in B: the split and the findings can differ for that "
        "reason alone.",
        name_of(a.trace.run.timing), name_of(b.trace.run.timing)));
  }
  for (const auto& [letter, run] : {std::pair('A', &a), std::pair('B', &b)}) {
    if (run->trace.run.ending == RunEnding::incomplete) {
      caveats.push_back(fmt::format("{} is incomplete: its times are lower bounds.", letter));
    }
    if (!records_settings(run->trace.run)) {
      caveats.push_back(fmt::format("{} does not record its settings.", letter));
    }
  }
  return caveats;
}

}  // namespace

Comparison compare(const AnalysedRun& a, const AnalysedRun& b) {
  Comparison comparison{.calls = largest_first(pair_functions(a, b)),
                        .findings = pair_findings(a, b),
                        .circumstances = compare_circumstances(a.trace, b.trace),
                        .caveats = caveats_of(a, b)};
  const double time_a = in_seconds(a.analysis.efficiency.working.length());
  if (time_a > 0) {
    comparison.slowdown = in_seconds(b.analysis.efficiency.working.length()) / time_a - 1;
  }
  if (!a.statistics.sites.empty() && !b.statistics.sites.empty()) {
    comparison.sites = largest_first(pair_sites(a, b));
  }
  if (records_settings(a.trace.run) && records_settings(b.trace.run)) {
    comparison.settings = differences(settings_beside(a.trace.run, b.trace.run),
                                      settings_beside(b.trace.run, a.trace.run));
  }
  return comparison;
}

}  // namespace landfall::analysis
