#include "analysis/comparison_sites.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <tuple>

#include "analysis/site_names.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

struct Candidate {
  const Region* region = nullptr;
  const Site* site = nullptr;
  const CallTotals* totals = nullptr;
  bool paired = false;
};

/// What two sites must have in common, beside the MPI function that they call. An empty key means
/// that the site is not to be paired in that way.
using Key = std::string (*)(const Site&);

std::string same_code(const Site& site) {
  return site.label() + '\n' + std::to_string(site.offset);
}

std::string same_function_and_file(const Site& site) {
  const std::filesystem::path file = site.file.empty() ? site.module : site.file;
  return site.function + '\n' + file.filename().string();
}

std::string same_line(const Site& site) {
  return site.place();
}

std::string same_function(const Site& site) {
  return site.function;
}

/// Surest first. A line number alone comes late, since an edit above moves other calls onto it.
constexpr std::array<Key, 4> keys{same_code, same_function_and_file, same_line, same_function};

/// In the order of the source.
std::vector<Candidate> candidates_of(const AnalysedRun& run) {
  const Definitions& definitions = run.trace.definitions;
  std::vector<Candidate> candidates;
  candidates.reserve(run.statistics.sites.size());
  for (const SiteRow& row : run.statistics.sites) {
    candidates.push_back(
        {&definitions.regions[row.site.region], &definitions.sites[row.site.site], &row.totals});
  }
  std::stable_sort(
      candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
        return std::tie(a.site->line, a.site->offset) < std::tie(b.site->line, b.site->offset);
      });
  return candidates;
}

CallChange change_between(const Candidate* a, const Candidate* b) {
  const Region& region = *(a != nullptr ? a : b)->region;
  CallChange change{.name = region.name, .init_or_finalize = is_init_or_finalize(region)};
  change.shorter_sites = shorter_labels(*(b != nullptr ? b : a)->site);
  if (a != nullptr) {
    change.site_a = a->site->label();
    change.a = *a->totals;
  }
  if (b != nullptr) {
    change.site_b = b->site->label();
    change.b = *b->totals;
  }
  return change;
}

/// Where both runs have equally many unpaired sites under one key, pairs them in order.
void pair_by(Key key, std::array<std::vector<Candidate>, 2>& runs, std::vector<CallChange>& rows) {
  std::map<std::pair<std::string_view, std::string>, std::array<std::vector<Candidate*>, 2>> groups;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (Candidate& candidate : runs[run]) {
      std::string common = candidate.paired ? "" : key(*candidate.site);
      if (!common.empty()) {
        groups[{candidate.region->name, std::move(common)}][run].push_back(&candidate);
      }
    }
  }
  for (const auto& group : groups) {
    const auto& [in_a, in_b] = group.second;
    for (std::size_t index = 0; in_a.size() == in_b.size() && index < in_a.size(); ++index) {
      rows.push_back(change_between(in_a[index], in_b[index]));
      in_a[index]->paired = true;
      in_b[index]->paired = true;
    }
  }
}

}  // namespace

std::vector<CallChange> pair_sites(const AnalysedRun& a, const AnalysedRun& b) {
  std::array<std::vector<Candidate>, 2> runs{candidates_of(a), candidates_of(b)};
  std::vector<CallChange> rows;
  for (const Key key : keys) {
    pair_by(key, runs, rows);
  }
  for (const Candidate& candidate : runs[0]) {
    if (!candidate.paired) {
      rows.push_back(change_between(&candidate, nullptr));
    }
  }
  for (const Candidate& candidate : runs[1]) {
    if (!candidate.paired) {
      rows.push_back(change_between(nullptr, &candidate));
    }
  }
  return rows;
}

}  // namespace landfall::analysis
