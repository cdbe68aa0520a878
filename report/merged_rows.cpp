#include "report/merged_rows.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

// A frame takes 100 to 300 bytes of JSON, so these keep a document to some megabytes.
constexpr RowLimit limit_of_paths{.rows = 2000, .frames = 24'000};
constexpr RowLimit limit_of_stretches{.rows = 200, .frames = 8000};
constexpr RowLimit limit_of_other_lists{.rows = 2000, .frames = 8000};

/// Lowers `limit` to leave out rows with under a thousandth of the time. A stretch or a piece of
/// the critical path spells out two paths, and a program has several for each call site, so they
/// would otherwise be most of a summary.
RowLimit without_negligible_rows(RowLimit limit, const auto& longest_first) {
  constexpr std::size_t rows_always_kept = 40;
  constexpr int parts_of_the_whole = 1000;
  Duration whole{};
  for (const auto& row : longest_first) {
    whole += row.time;
  }
  const Duration least = whole / parts_of_the_whole;
  const auto significant = static_cast<std::size_t>(
      std::ranges::count_if(longest_first, [least](const auto& row) { return row.time >= least; }));
  return {std::min(limit.rows, std::max(significant, rows_always_kept)), limit.frames};
}

void add_missing_ranks(std::vector<Rank>& sorted, const std::vector<Rank>& more) {
  for (const Rank rank : more) {
    if (const auto at = std::ranges::lower_bound(sorted, rank); at == sorted.end() || *at != rank) {
      sorted.insert(at, rank);
    }
  }
}

// Each of these adds a row to a sum, which starts empty and has no place in the code.

void merge_row(PathRow& sum, const PathRow& row) {
  sum.site.region = row.site.region;
  sum.totals += row.totals;
}

void merge_row(SiteRow& sum, const SiteRow& row) {
  sum.site.region = row.site.region;
  sum.totals += row.totals;
}

void merge_row(StretchRow& sum, const StretchRow& row) {
  sum.count += row.count;
  sum.time += row.time;
  sum.profile += row.profile;
}

void merge_row(PathPiece& sum, const PathPiece& row) {
  sum.in_mpi = row.in_mpi;
  sum.time += row.time;
}

void merge_row(Cause& sum, const Cause& row) {
  sum.origin.kind = row.origin.kind;
  sum.waiting += row.waiting;
  add_missing_ranks(sum.ranks, row.ranks);
}

void merge_row(OpenCall& sum, const OpenCall& row) {
  sum.state = row.state;
  sum.site.region = row.site.region;
  sum.since = std::max(sum.since, row.since);
  sum.at_least = sum.ranks.empty() ? row.at_least : std::min(sum.at_least, row.at_least);
  add_missing_ranks(sum.ranks, row.ranks);
}

void merge_row(OccupationRow& sum, const OccupationRow& row) {
  sum.sum.time += row.sum.time;
  if (!sum.most_on.valid() || row.most > sum.most) {
    sum.most = row.most;
    sum.most_on = row.most_on;
  }
}

void merge_row(ContextRow& sum, const ContextRow& row) {
  sum.out += row.out;
  sum.in += row.in;
  sum.time += row.time;
  sum.asked_bytes += row.asked_bytes;
}

void merge_row(FileRow& sum, const FileRow& row) {
  sum.totals += row.totals;
  sum.ranks = std::max(sum.ranks, row.ranks);
}

void merge_row(RangeRow& sum, const RangeRow& row) {
  sum += row;
}

void merge_row(CallChange& sum, const CallChange& row) {
  sum.name = row.name;
  sum.a += row.a;
  sum.b += row.b;
  // A region stays invalid only for a run that lacks all of the rows.
  sum.path_a.region = row.path_a.region.valid() ? row.path_a.region : sum.path_a.region;
  sum.path_b.region = row.path_b.region.valid() ? row.path_b.region : sum.path_b.region;
}

void merge_row(OccupationChange& sum, const OccupationChange& row) {
  sum.a.time += row.a.time;
  sum.b.time += row.b.time;
}

/// The rows that `budget` admits, and then a sum of the others for each value of `group_of`.
template <class Rows, class FramesOf, class GroupOf>
auto merged_beyond(RowBudget budget, const Rows& rows, FramesOf frames_of, GroupOf group_of) {
  RowList<typename Rows::value_type> list;
  std::map<decltype(group_of(rows.front())), std::size_t> sums;
  for (const auto& row : rows) {
    if (budget.admits(frames_of(row))) {
      list.push_back({row});
      continue;
    }
    const auto [entry, is_new] = sums.try_emplace(group_of(row), list.size());
    auto& sum = is_new ? list.emplace_back() : list[entry->second];
    merge_row(sum.row, row);
    ++sum.merged;
  }
  return list;
}

constexpr auto without_frames = [](const auto& /*row*/) { return std::size_t{0}; };
constexpr auto in_one_sum = [](const auto& /*row*/) { return 0; };
constexpr auto by_mpi_function = [](const auto& row) { return row.site.region; };

std::size_t frames_of_ends(const AnalysedRun& run, CallSite from, CallSite to) {
  return frames_in(run.trace.definitions, from.path) + frames_in(run.trace.definitions, to.path);
}

bool is_in_a_function(const Occupation& occupation) {
  return occupation.activity == Sample::Activity::program;
}

}  // namespace

std::size_t frames_in(const Definitions& definitions, PathId path) {
  return path.valid() ? definitions.paths[path].depth : 0;
}

RowList<PathRow> listed_paths(const AnalysedRun& run, Extent extent) {
  return merged_beyond(
      {limit_of_paths, extent}, run.statistics.widest_tables().paths,
      [&](const PathRow& row) { return frames_in(run.trace.definitions, row.site.path); },
      by_mpi_function);
}

RowList<SiteRow> listed_sites(const AnalysedRun& run, Extent extent) {
  return merged_beyond({limit_of_other_lists, extent}, run.statistics.widest_tables().sites,
                       without_frames, by_mpi_function);
}

RowList<StretchRow> listed_stretches(const AnalysedRun& run, Extent extent) {
  const auto frames = [&](const StretchRow& row) {
    return frames_of_ends(run, row.from, row.to) + frames_in(run.trace.definitions, row.callers);
  };
  const std::vector<StretchRow>& rows = run.statistics.computing.stretches;
  return merged_beyond({without_negligible_rows(limit_of_stretches, rows), extent}, rows, frames,
                       in_one_sum);
}

RowList<PathPiece> listed_pieces(const AnalysedRun& run, Extent extent) {
  const auto& pieces = run.analysis.critical_path.pieces;
  return merged_beyond(
      {without_negligible_rows(limit_of_other_lists, pieces), extent}, pieces,
      [&](const PathPiece& row) { return frames_of_ends(run, row.from, row.to); },
      [](const PathPiece& row) { return row.in_mpi; });
}

RowList<Cause> listed_causes(const AnalysedRun& run, Extent extent) {
  // A cause also spells out the frames that were running, which are about as many as those of its
  // first call.
  const auto frames = [&](const Cause& row) {
    return frames_of_ends(run, row.origin.from, row.origin.to) +
           frames_in(run.trace.definitions, row.origin.from.path);
  };
  return merged_beyond({limit_of_other_lists, extent}, run.analysis.causes, frames,
                       [](const Cause& row) { return row.origin.kind; });
}

RowList<OpenCall> listed_open_calls(const AnalysedRun& run, Extent extent) {
  return merged_beyond(
      {limit_of_other_lists, extent}, run.analysis.open_calls,
      [&](const OpenCall& row) { return frames_in(run.trace.definitions, row.site.path); },
      [](const OpenCall& row) { return std::pair(row.state, row.site.region); });
}

RowList<OccupationRow> listed_functions(const AnalysedRun& run, Extent extent) {
  std::vector<OccupationRow> rows;
  std::ranges::copy_if(run.statistics.computing.occupations, std::back_inserter(rows),
                       is_in_a_function, &OccupationRow::sum);
  return merged_beyond({limit_of_other_lists, extent}, rows, without_frames, in_one_sum);
}

RowList<ContextRow> listed_contexts(std::span<const ContextRow> rows, Extent extent) {
  return merged_beyond({limit_of_other_lists, extent}, rows, without_frames, in_one_sum);
}

RowList<FileRow> listed_files(const AnalysedRun& run, Extent extent) {
  return merged_beyond({limit_of_other_lists, extent}, run.statistics.files, without_frames,
                       in_one_sum);
}

RowList<RangeRow> listed_ranges(const AnalysedRun& run, Extent extent) {
  return merged_beyond(
      {limit_of_other_lists, extent}, run.statistics.ranges, without_frames,
      [&](const RangeRow& row) { return run.trace.definitions.regions[row.region].source; });
}

RowList<CallChange> listed_changes(const Trace& a, const Trace& b,
                                   std::span<const CallChange> changes, Extent extent) {
  const auto frames = [&](const CallChange& row) {
    return frames_in(a.definitions, row.path_a.path) + frames_in(b.definitions, row.path_b.path);
  };
  return merged_beyond({limit_of_paths, extent}, changes, frames,
                       [](const CallChange& row) { return row.name; });
}

RowList<OccupationChange> listed_function_changes(const Comparison& comparison, Extent extent) {
  std::vector<OccupationChange> rows;
  std::ranges::copy_if(comparison.occupations, std::back_inserter(rows),
                       [](const OccupationChange& row) {
                         return is_in_a_function(row.a) && is_in_a_function(row.b);
                       });
  return merged_beyond({limit_of_other_lists, extent}, rows, without_frames, in_one_sum);
}

}  // namespace landfall::report
