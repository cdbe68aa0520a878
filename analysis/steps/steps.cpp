#include "analysis/steps/steps.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "analysis/code/naming.hpp"
#include "analysis/parallel.hpp"
#include "analysis/quantiles.hpp"
#include "analysis/ranges.hpp"
#include "analysis/steps/boundaries.hpp"
#include "analysis/steps/main_loop.hpp"
#include "analysis/steps/marked_steps.hpp"
#include "analysis/thresholds.hpp"
#include "shards/sums.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

struct Loop {
  CallSite marker;
  std::vector<TimeRange> ranges;
  std::optional<OtherLoop> other;
  bool ends_cut = false;
};

/// The length of `working`, less its gaps and the hang in which an unfinished record may end.
Duration active_time(const Process& process, TimeRange working) {
  if (is_interrupted(process.ending) && process.calls.size() > 0) {
    working = clipped(working, {working.begin, std::ranges::max(process.calls.enter)});
  }
  return working.length() - time_within(process.recording_off, working);
}

/// Summed over the ranks that look for the loop, since one of them may write for all. Collective.
steps::BytesWritten bytes_written(const Trace& trace, std::span<const Rank> ranks,
                                  const shards::Exchange& exchange) {
  if (trace.definitions.files.empty()) {
    return {};
  }
  steps::BytesWritten innermost;
  for (const Rank rank : ranks) {
    for (const Thread& thread : trace.ranks[rank].threads) {
      for (const FileCall& call : thread.file_calls) {
        innermost[call.path] += call.operation == FileOperation::write ? call.bytes : 0;
      }
    }
  }
  steps::BytesWritten all;
  for (auto [path, bytes] : shards::sum_by_key(exchange, std::move(innermost))) {
    for (PathId frame = path; frame.valid(); frame = trace.definitions.paths[frame].parent) {
      all[frame] += bytes;
    }
  }
  return all;
}

Loop loop_of_range(const Thread& thread, TimeRange working,
                   const std::function<bool(RegionId)>& is_wanted) {
  Loop loop;
  const auto note_marker = [&](RegionId id) {
    loop.marker.region = is_wanted(id) ? id : loop.marker.region;
    return is_wanted(id);
  };
  loop.ranges = steps::steps_of_visits(visits_to(thread, note_marker), working);
  return loop;
}

/// A marked range around each round is preferred, since the program's author chose it. The calls
/// win only if they show a loop around that range which is not just periodic work.
Loop better_of(Loop of_calls, Loop of_range, const Definitions& definitions) {
  const std::size_t by_calls = of_calls.ranges.size();
  const std::size_t by_range = of_range.ranges.size();
  if (by_range == 0 ||
      (by_calls > 0 && by_calls < by_range && !is_negligible(by_calls, by_range))) {
    return of_calls;
  }
  // PETSc's ranges are not the author's, and may well be a solver's iterations within the steps.
  const bool is_of_library =
      definitions.regions[of_range.marker.region].source == RangeSource::petsc;
  if (is_of_library && by_calls == by_range) {
    return of_calls;
  }
  if (by_calls > 0 && by_calls < by_range && (is_of_library || by_range % by_calls != 0)) {
    of_calls.other = {by_range, definitions.regions[of_range.marker.region].name};
    return of_calls;
  }
  return of_range;
}

Loop loop_on_thread(const Trace& trace, const Process& process, const Thread& thread,
                    const std::string& marker, const steps::BytesWritten& written) {
  const Definitions& definitions = trace.definitions;
  const TimeRange working = working_range(trace, process);
  const Duration on_record = active_time(process, working);
  const RegionId around =
      marker.empty() ? steps::range_around_rounds(definitions, thread, on_record) : RegionId();
  Loop of_range = loop_of_range(thread, working, [&](RegionId id) {
    return marker.empty() ? id == around : names_range(definitions.regions[id], marker);
  });
  if (!marker.empty() && !of_range.ranges.empty()) {
    return of_range;
  }
  const steps::CallingContextTree tree(trace, process, thread.calls);
  const steps::Marks marks = marker.empty() ? steps::find_main_loop(tree, on_record, written)
                                            : steps::find_named_marks(tree, marker);
  Loop of_calls{.marker = marks.marker, .other = marks.other};
  if (!marks.calls.empty()) {
    of_calls.ranges = steps::ranges_of_steps(tree, marks.calls, working);
  }
  if (marks.calls.size() >= 2 * of_range.ranges.size() && !of_range.ranges.empty() &&
      marks.marker.path.valid()) {
    const std::string place = definitions.innermost(marks.marker.path).place();
    if (steps::find_named_marks(tree, place).calls.size() == marks.calls.size()) {
      of_range.other = {marks.calls.size(), place};
    }
  }
  return better_of(std::move(of_calls), std::move(of_range), definitions);
}

Loop loop_of(const Trace& trace, Rank rank, const std::string& marker,
             const steps::BytesWritten& written) {
  const Process& process = trace.ranks[rank];
  Loop loop;
  Duration longest{};
  for (const Thread& thread : process.threads) {
    Loop own =
        thread.calls.empty() ? Loop() : loop_on_thread(trace, process, thread, marker, written);
    if (own.ranges.empty()) {
      continue;
    }
    // The first thread is normally the main one, so another's loop must last twice as long to
    // replace it.
    const TimeRange span{own.ranges.front().begin, own.ranges.back().end};
    if (loop.ranges.empty() || span.length() > 2 * longest) {
      longest = span.length();
      loop = std::move(own);
      loop.ends_cut = process.calls.leave[thread.calls.last.previous()] <= span.end &&
                      (is_interrupted(process.ending) || thread.ends_inside_call ||
                       trace.coverage(rank).cut_at_end);
    }
  }
  return loop;
}

Drift drift_of(const std::vector<Duration>& lengths) {
  const std::ptrdiff_t quarter = std::ssize(lengths) / 4;
  const std::vector<Duration> early(lengths.begin(), lengths.begin() + quarter);
  const std::vector<Duration> late(lengths.end() - quarter, lengths.end());
  Drift drift{quartile(early, 2), quartile(late, 2)};
  const bool apart =
      quartile(early, 3) < quartile(late, 1) || quartile(late, 3) < quartile(early, 1);
  drift.is_clear = apart && !is_negligible(std::chrono::abs(drift.late - drift.early), drift.early);
  drift.mean_early = std::reduce(early.begin(), early.end()) / quarter;
  drift.mean_late = std::reduce(late.begin(), late.end()) / quarter;
  return drift;
}

Steps measure(const Process& process, Loop loop, StepRange chosen) {
  Steps steps{.marker = loop.marker,
              .other = loop.other,
              .first = chosen.first,
              .count = chosen.last - chosen.first + 1};
  std::vector<Duration> lengths;
  for (const bool whole_only : {true, false}) {
    for (std::uint64_t number = chosen.first; number <= chosen.last; ++number) {
      const TimeRange range = loop.ranges[number - 1];
      const TimeRange around{range.begin - Duration(1), range.end + Duration(1)};
      if (whole_only && (!touching(process.recording_off, around).empty() ||
                         (loop.ends_cut && number == loop.ranges.size()))) {
        ++steps.cut;
        continue;
      }
      if (lengths.empty() || range.length() > steps.slowest.range.length()) {
        steps.slowest = {number, range};
      }
      lengths.push_back(range.length());
    }
    if (!lengths.empty()) {
      break;
    }
  }
  if (lengths.size() >= least_for_a_majority) {
    steps.drift = drift_of(lengths);
  }
  steps.median = quartile(std::move(lengths), 2);
  steps.ranges = std::move(loop.ranges);
  steps.ranges.resize(chosen.last);
  steps.ranges.erase(steps.ranges.begin(),
                     steps.ranges.end() - static_cast<std::ptrdiff_t>(steps.count));
  steps.range = {steps.ranges.front().begin, steps.ranges.back().end};
  return steps;
}

/// The number of steps on each rank that has a loop.
using Counts = std::map<Rank, std::uint64_t>;

std::pair<Rank, std::uint64_t> most_agreed(const Counts& counts) {
  const auto votes = [&](const auto& one) {
    return std::count_if(counts.begin(), counts.end(),
                         [&](const auto& other) { return other.second == one.second; });
  };
  return *std::max_element(counts.begin(), counts.end(),
                           [&](const auto& a, const auto& b) { return votes(a) < votes(b); });
}

}  // namespace

std::optional<Steps> find_steps(const Trace& trace, const StepChoice& choice,
                                const Progress& progress, const shards::Exchange& exchange) {
  std::vector<Rank> asked;
  std::vector<Rank> local;
  for (const Rank rank : trace.ranks.ids()) {
    const Process& process = trace.ranks[rank];
    if (asked.size() < ranks_asked_for_steps && process.selected &&
        process.ending != Ending::missing) {
      asked.push_back(rank);
    }
  }
  std::copy_if(asked.begin(), asked.end(), std::back_inserter(local),
               [&](Rank rank) { return trace.is_local(rank); });
  Column<Rank, Loop> loops(asked.empty() ? 0 : asked.back().next().index());
  const steps::BytesWritten written = bytes_written(trace, local, exchange);
  for_each_rank(local, progress, "Finding steps",
                [&](Rank rank) { loops[rank] = loop_of(trace, rank, choice.marker, written); });

  Counts counts;
  for (const Rank rank : local) {
    if (!loops[rank].ranges.empty()) {
      counts[rank] = loops[rank].ranges.size();
    }
  }
  counts = exchange.reduce(std::move(counts), [](Counts& all, Counts more) { all.merge(more); });
  if (counts.empty() && choice.marker.empty() && !choice.range) {
    return std::nullopt;
  }
  if (counts.empty()) {
    throw NoSuchSteps(choice.marker.empty() ? NoSuchSteps::Cause::loop : NoSuchSteps::Cause::marker,
                      0);
  }
  const auto [rank, count] = most_agreed(counts);
  StepRange chosen = choice.range.value_or(StepRange{1, count});
  if (chosen.first > count) {
    throw NoSuchSteps(NoSuchSteps::Cause::range, count);
  }
  chosen.last = std::min(chosen.last, count);

  Steps steps;
  if (trace.is_local(rank)) {
    steps = measure(trace.ranks[rank], std::move(loops[rank]), chosen);
  }
  std::vector<TimeRange> ranges = std::exchange(steps.ranges, {});
  steps = exchange.broadcast(std::move(steps), trace.shard_of(rank));
  steps.rank = rank;
  steps.ranges = std::move(ranges);
  return steps;
}

}  // namespace landfall::analysis
