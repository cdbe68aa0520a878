#include "analysis/compare/sites.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace landfall::analysis {
namespace {

using namespace model;

struct Candidate {
  const Region* region = nullptr;
  SiteId site;
  CallSite path;
  std::vector<const Site*> frames;
  const CallTotals* totals = nullptr;
  bool paired = false;
};

/// What two sites have in common, beside the MPI function that they call.
struct FrameKey {
  std::string_view function;
  std::string_view file;   ///< Or the module, without debug information. Never with its folder.
  std::uint64_t line = 0;  ///< Or the offset, without debug information.
  std::uint64_t offset = 0;

  friend auto operator<=>(const FrameKey&, const FrameKey&) = default;
};

/// One way of pairing: it gives what must be equal in two frames, or nothing for a frame that it
/// ignores.
using KeyOfFrame = std::optional<FrameKey> (*)(const Site&);

std::string_view file_of(const Site& site) {
  const std::string_view path = site.file.empty() ? site.module : site.file;
  return path.substr(path.rfind('/') + 1);
}

std::uint64_t line_of(const Site& site) {
  return site.file.empty() ? site.offset : site.line;
}

std::optional<FrameKey> same_code(const Site& site) {
  return FrameKey{site.function, file_of(site), line_of(site), site.offset};
}

std::optional<FrameKey> same_function_and_line(const Site& site) {
  return FrameKey{site.function, file_of(site), site.line};
}

std::optional<FrameKey> same_function_and_file(const Site& site) {
  return FrameKey{site.function, file_of(site)};
}

std::optional<FrameKey> same_line(const Site& site) {
  return FrameKey{.file = file_of(site), .line = line_of(site)};
}

std::optional<FrameKey> same_function(const Site& site) {
  return site.function.empty() ? std::nullopt : std::optional(FrameKey{site.function});
}

/// Ignores inlined frames, for when only one of the builds has debug information.
std::optional<FrameKey> same_machine_frame(const Site& site) {
  return site.kind == SiteKind::inlined ? std::nullopt : same_function(site);
}

/// Surest first. A line number alone comes late, since an edit above moves other calls onto it.
constexpr std::array<KeyOfFrame, 6> keys{same_code, same_function_and_file, same_function_and_line,
                                         same_line, same_function,          same_machine_frame};

void put_in_source_order(std::vector<Candidate>& candidates) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) {
                     return std::lexicographical_compare(
                         a.frames.begin(), a.frames.end(), b.frames.begin(), b.frames.end(),
                         [](const Site* x, const Site* y) { return line_of(*x) < line_of(*y); });
                   });
}

std::vector<Candidate> sites_of(const AnalysedRun& run) {
  const Definitions& definitions = run.trace.definitions;
  std::vector<Candidate> candidates;
  candidates.reserve(run.statistics.widest_tables().sites.size());
  for (const SiteRow& row : run.statistics.widest_tables().sites) {
    candidates.push_back({.region = &definitions.regions[row.site.region],
                          .site = row.site.site,
                          .frames = {&definitions.sites[row.site.site]},
                          .totals = &row.totals});
  }
  return candidates;
}

std::vector<Candidate> paths_of(const AnalysedRun& run) {
  const Definitions& definitions = run.trace.definitions;
  std::vector<Candidate> candidates;
  candidates.reserve(run.statistics.widest_tables().paths.size());
  for (const PathRow& row : run.statistics.widest_tables().paths) {
    candidates.push_back(
        {.region = &definitions.regions[row.site.region], .path = row.site, .totals = &row.totals});
    for (const SiteId frame : definitions.frames(row.site.path)) {
      candidates.back().frames.push_back(&definitions.sites[frame]);
    }
  }
  return candidates;
}

std::vector<FrameKey> keys_of(const Candidate& candidate, KeyOfFrame key) {
  std::vector<FrameKey> frames;
  for (const Site* frame : candidate.frames) {
    if (const std::optional<FrameKey> of_frame = key(*frame)) {
      frames.push_back(*of_frame);
    }
  }
  return frames;
}

CallChange change_between(const Candidate* a, const Candidate* b) {
  const Region& region = *(a != nullptr ? a : b)->region;
  CallChange change{.name = region.name, .init_or_finalize = is_init_or_finalize(region)};
  if (a != nullptr) {
    change.site_a = a->site;
    change.path_a = a->path;
    change.a = *a->totals;
  }
  if (b != nullptr) {
    change.site_b = b->site;
    change.path_b = b->path;
    change.b = *b->totals;
  }
  return change;
}

/// Where both runs have equally many unpaired sites under one key, pairs them in order.
void pair_by(KeyOfFrame key, std::array<std::vector<Candidate>, 2>& runs,
             std::vector<CallChange>& rows) {
  std::map<std::pair<std::string_view, std::vector<FrameKey>>,
           std::array<std::vector<Candidate*>, 2>>
      groups;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (Candidate& candidate : runs[run]) {
      if (candidate.paired) {
        continue;
      }
      if (auto common = keys_of(candidate, key); !common.empty() || candidate.frames.empty()) {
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

std::vector<CallChange> pair_up(std::array<std::vector<Candidate>, 2> runs) {
  std::for_each(runs.begin(), runs.end(), put_in_source_order);
  std::vector<CallChange> rows;
  for (const KeyOfFrame key : keys) {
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

}  // namespace

std::vector<CallChange> pair_sites(const AnalysedRun& a, const AnalysedRun& b) {
  return pair_up({sites_of(a), sites_of(b)});
}

std::vector<CallChange> pair_paths(const AnalysedRun& a, const AnalysedRun& b) {
  return pair_up({paths_of(a), paths_of(b)});
}

}  // namespace landfall::analysis
